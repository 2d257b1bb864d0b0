"""The pass `inline`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass, Plan, option
from tfacts.rewriter.node_edits import entered_graph
from tfacts.rewriter.passes.inline.in_functions import FunctionInlining
from tfacts.rewriter.passes.inline.in_graphs import GraphInlining
from tfacts.support.units import counted


@dataclass(frozen=True)
class Inline(Pass):
    """Replace calls by the bodies of their functions, unless those are recursive or marked to stay whole."""

    name = "inline"
    decisions = ("outermost_inlinable", "uninlined_call")
    has_graph_form = True

    marked: bool = option(False, "Also inline what is marked _noinline or for compilation.")

    def plan(self, analysis: Analysis) -> Plan:
        calls = analysis.members("outermost_inlinable")
        if nodes := [call for call in calls if call.name.startswith("tfg.")]:
            entered_graph(analysis, self.name)
            yield GraphInlining(analysis, nodes).apply
        if ops := [call for call in calls if not call.name.startswith("tfg.")]:
            yield FunctionInlining(analysis, ops).apply

    def summarize(self, analysis: Analysis) -> str:
        if not analysis.numbered("tfg_function"):
            return ""
        left = {op for op, _ in analysis.numbered("uninlined_call")}
        return f"inlined {counted(len(analysis.numbered('inlinable')), 'call')}, and left {len(left):,}"
