"""The pass `tf-bound-containers`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.edits import drop_operands, insert_constant
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class BoundContainers(Pass):
    """Give each stack, list or array that has no fixed size the one that the trip counts of its loops imply."""

    name = "tf-bound-containers"
    decisions = ("trip_bound", "derived_size", "stacked_length", "size_obstacle")

    def plan(self, analysis: Analysis) -> Plan:
        positions = {name: index for name, role, index in analysis["container_operand_role"] if role == "size"}
        for creator, size in analysis["derived_size"]:
            yield partial(_set_size, creator, positions[creator.name], size)
        for op, attribute in analysis["stops_growing"]:
            yield partial(op.set_attributes, {attribute: "false"})
        for op, name in analysis["restated_append"]:
            yield partial(_restate, op, name)
        for op, length in analysis["stacked_length"]:
            yield partial(op.set_attributes, {"num_elements": f"{length} : i64"})

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        remarks = []
        for creator, ((cause, reason), *_) in analysis.grouped("size_obstacle").items():
            where = "" if cause is creator else f", at {cause.location}"
            text = f"no size is derived for this '{creator.name}', since {reason}{where}"
            remarks.append(Diagnostic(str(creator.location), "note", text))
        return remarks

    def summarize(self, analysis: Analysis) -> str:
        return f"gave a size to {len(analysis.numbered('derived_size')):,} container(s)"


def _restate(op: Operation, name: str) -> None:
    op.name = name
    if name == "tf.TensorListPushBack":
        drop_operands(op, [1])
        op.set_attributes({"resize_if_index_out_of_bounds": None})


def _set_size(creator: Operation, position: int, size: int) -> None:
    creator.set_operand(position, insert_constant(creator, str(size), "tensor<i32>"))
