"""The pass `tfg-order-reference-reads`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation, Value, build
from tfacts.ir.types import TFG_CONTROL, element_type
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.edits import insert_before


@dataclass(frozen=True)
class OrderReferenceReads(Pass):
    """Give a node that sees an update of a reference variable, through an earlier tf.Identity, a read of its own."""

    name = "tfg-order-reference-reads"
    decisions = ("stale_read",)

    def plan(self, analysis: Analysis) -> Plan:
        predecessors = analysis.grouped("late_read_follows")
        for user, index, variable in analysis["stale_read"]:
            controls = [op.results[-1] for (op,) in predecessors[user] if op.results[-1].type == TFG_CONTROL]
            yield partial(_insert_read, user, index, [variable, *controls])


def _insert_read(user: Operation, index: int, operands: list[Value]) -> None:
    type = user.operands[index].type
    read = build("tfg.Identity", user.location, operands, [type, TFG_CONTROL], {"T": element_type(type)})
    insert_before(user, read)
    user.set_operand(index, read.results[0])
