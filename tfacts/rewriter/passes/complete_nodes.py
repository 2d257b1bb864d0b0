"""The pass `tfg-complete-nodes`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_array, format_array, quote
from tfacts.ir.core import Operation
from tfacts.ir.graph_nodes import control_of
from tfacts.ir.node_types import result_types
from tfacts.ir.structure import data_results
from tfacts.ir.types import UNTYPED
from tfacts.ops.registry import op_def
from tfacts.rewriter.base import Pass, Plan
from tfacts.support.diagnostics import RewriteRefused

_OPAQUE = "tensor<*x!tf_type.variant>"  # the tf dialect needs an element type, even where none is known


@dataclass(frozen=True)
class CompleteNodes(Pass):
    """Fill in what a graph leaves implied: default attributes, shared names, element types and control results."""

    name = "tfg-complete-nodes"
    decisions = ("stripped_default", "implied_shared_name", "statelessness", "untyped_node", "implied_control_result")

    def plan(self, analysis: Analysis) -> Plan:
        for call, write, other in analysis["effect_depends_on_call"]:
            notes = [(other.location, "this call runs it"), (call.location, "this call does not")]
            raise RewriteRefused(write.location, "this write runs in only some calls; make it a control result", notes)
        for op, name, text in analysis["stripped_default"]:
            yield partial(op.set_attributes, {name: text})
        for op, name in analysis["implied_shared_name"]:
            yield partial(op.set_attributes, {"shared_name": quote(name)})
        for exit, ops in analysis.grouped("implied_control_result").items():
            described = [*as_array(exit.attributes["control_ret_attrs"]), *["{}"] * len(ops)]
            yield partial(exit.set_operands, [*exit.operands, *(control_of(op) for (op,) in ops)])
            yield partial(exit.set_attributes, {"control_ret_attrs": format_array(described)})
        for op in analysis.members("untyped_node"):
            yield partial(_fill_types, op)
        for op, plain_name, is_stateless in analysis["statelessness"]:
            yield partial(setattr, op, "name", plain_name)
            yield partial(op.set_attributes, {"is_stateless": is_stateless})

    def summarize(self, analysis: Analysis) -> str:
        defaults, names = (len(analysis.numbered(name)) for name in ("stripped_default", "implied_shared_name"))
        return f"filled in {defaults:,} default(s) and {names:,} shared name(s)"


def _fill_types(op: Operation) -> None:
    op_type = op.name.removeprefix("tfg.")
    definition, results = op_def(op_type), data_results(op)
    groups = result_types(op_type, definition, op.attributes) if definition else None
    types = [type for group in groups or () for type in group]
    for result, type in zip(results, types if len(types) == len(results) else [UNTYPED] * len(results), strict=True):
        if result.type == UNTYPED:
            result.type = _OPAQUE if type == UNTYPED else type
