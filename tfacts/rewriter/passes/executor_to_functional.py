"""The pass `tf-executor-to-functional-conversion`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation
from tfacts.ir.structure import data_results
from tfacts.rewriter.base import Pass
from tfacts.rewriter.casts import forward_or_cast
from tfacts.rewriter.edits import insert_before
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class ExecutorToFunctional(Pass):
    """Replace each tf_executor graph by its ops, in order. A graph with V1 control flow stays."""

    name = "tf-executor-to-functional-conversion"

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        return [
            Diagnostic(
                str(op.location), "note", f"this function stays in executor form: '{op.name}' is V1 control flow"
            )
            for _, op in analysis["stays_a_graph"]
        ]

    def apply(self, analysis: Analysis) -> None:
        for graph in analysis.members("sequential_graph"):
            *islands, fetch = graph.body
            for island in islands:
                *ops, end = island.body
                for op in ops:
                    op.detach()
                    insert_before(graph, op)
                _forward_results(island, end, graph)
            _forward_results(graph, fetch, graph)
            graph.erase()


def _forward_results(owner: Operation, terminator: Operation, anchor: Operation) -> None:
    for result, value in zip(data_results(owner), terminator.operands, strict=False):
        forward_or_cast(result, value, anchor)
