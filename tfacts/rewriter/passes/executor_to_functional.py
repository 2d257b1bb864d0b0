"""The pass `tf-executor-to-functional-conversion`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation
from tfacts.ir.structure import data_results
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.splicing import Splicer
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class ExecutorToFunctional(Pass):
    """Replace each tf_executor graph by its ops, in order. A graph with V1 control flow stays."""

    name = "tf-executor-to-functional-conversion"
    decisions = ("sequential_graph", "stays_a_graph")

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        return [
            Diagnostic(
                str(op.location), "note", f"this function stays in executor form: '{op.name}' is V1 control flow"
            )
            for _, op in analysis["stays_a_graph"]
        ]

    def plan(self, analysis: Analysis) -> Plan:
        if graphs := analysis.members("sequential_graph"):
            yield partial(_flatten, graphs, Splicer(analysis))


def _flatten(graphs: list[Operation], splicer: Splicer) -> None:
    for graph in graphs:
        *islands, fetch = graph.body
        for island in islands:
            splicer.splice(island.body, data_results(island), graph)
        splicer.forward(data_results(graph), fetch.operands, graph)
        graph.erase()
