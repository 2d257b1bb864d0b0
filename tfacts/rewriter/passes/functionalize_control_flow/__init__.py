"""The pass `tf-executor-functionalize-control-flow`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.passes.functionalize_control_flow.layout import Layout
from tfacts.rewriter.passes.functionalize_control_flow.rebuilding import Rebuilder
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class FunctionalizeControlFlow(Pass):
    """Turn the V1 branches and loops of each tf_executor graph into tf.If, tf.Case and tf.While."""

    name = "tf-executor-functionalize-control-flow"
    decisions = ("structured_graph", "unstructured_graph", "v1_loop_variable", "in_v1_side")

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        faults = analysis.grouped("unstructured_graph") if _has_v1_graph(analysis) else {}
        return [
            Diagnostic(str(node.location), "note", f"this graph keeps its V1 control flow: {_named(node)} {reason}")
            for (node, reason), *_ in faults.values()
        ]

    def apply(self, analysis: Analysis) -> None:
        if _has_v1_graph(analysis):
            super().apply(analysis)

    def plan(self, analysis: Analysis) -> Plan:
        if analysis.numbered("structured_graph"):
            yield Rebuilder(Layout(analysis)).rebuild


def _named(node: Operation) -> str:
    return "this node" if node.name == "tf_executor.island" else f"'{node.name}'"


def _has_v1_graph(analysis: Analysis) -> bool:
    """This needs no other fact, so a module without V1 control flow costs next to nothing."""
    return bool(analysis.numbered("v1_graph"))
