"""The pass `drop-unused-variables`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.node_edits import entered_graph, erase_nodes, make_no_op
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class DropUnusedVariables(Pass):
    """After drop-training, stop restoring the variables and tables that nothing uses, such as an optimizer's."""

    name = "drop-unused-variables"
    decisions = ("unused_restore",)
    has_graph_form = True

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        if not analysis["for_serving"] or not analysis["restoring_node"]:
            return []
        return [
            Diagnostic(str(op.location), "note", f"every variable stays, since this op {what}")
            for op, what in analysis["reaches_any"][:1]
        ]

    def plan(self, analysis: Analysis) -> Plan:
        graph, waits = entered_graph(analysis, self.name), analysis.grouped("restore_waits")
        emptied = dict.fromkeys(analysis.members("emptied_restore"))
        yield from (partial(make_no_op, op, [earlier for (earlier,) in waits.get(op, ())]) for op in emptied)
        yield partial(erase_nodes, graph.body, [op for op in analysis.grouped("unused_restore") if op not in emptied])

    def summarize(self, analysis: Analysis) -> str:
        count = len({resource for _, resource in analysis["unused_restore"]})
        return f"dropped {count:,} {'variable or table' if count == 1 else 'variables or tables'} that nothing uses"
