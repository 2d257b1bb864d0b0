"""The pass `initialize-tables`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.ir.graph_nodes import NodeNamer
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.node_edits import InitOp, entered_graph, wait_for
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class InitializeTables(Pass):
    """Make a graph's init op run the initializer of each table that a signature uses."""

    name = "initialize-tables"
    decisions = ("missing_initializer", "stays_uninitialized")
    has_graph_form = True

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        return [
            Diagnostic(str(op.location), "warning", f"the table '{label}' stays uninitialized: {reason}")
            for op, label, reason in analysis["stays_uninitialized"]
        ]

    def plan(self, analysis: Analysis) -> Plan:
        graph = entered_graph(analysis, self.name)
        if initializers := [op for op, _ in analysis["missing_initializer"]]:
            init = InitOp(analysis, graph)
            yield lambda: wait_for(init.node(NodeNamer(graph.body)), initializers)

    def summarize(self, analysis: Analysis) -> str:
        return f"added {len(analysis.numbered('missing_initializer')):,} initializer(s) to the init op"
