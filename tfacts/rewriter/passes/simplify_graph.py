"""The pass `simplify-graph`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.graph_nodes import control_of
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.node_edits import drop_controls, entered_graph, erase_nodes_anywhere, wait_for
from tfacts.support.units import counted


@dataclass(frozen=True)
class SimplifyGraph(Pass):
    """Remove the control edges that order nothing, and the Identity, NoOp and unused nodes that do nothing."""

    name = "simplify-graph"
    decisions = ("idle_edge", "bypassed_copy", "spare_node")
    has_graph_form = True

    def plan(self, analysis: Analysis) -> Plan:
        entered_graph(analysis, self.name)
        for op, earlier in analysis.grouped("idle_edge").items():
            yield partial(drop_controls, op, {control_of(each) for (each,) in earlier})
        for op, earlier in analysis.grouped("direct_edge").items():
            yield partial(wait_for, op, [each for (each,) in earlier])
        yield from (partial(value.forward_to, source) for value, source in analysis["bypassed_copy"])
        yield partial(erase_nodes_anywhere, analysis.members("spare_node"))

    def summarize(self, analysis: Analysis) -> str:
        nodes, edges = (len(analysis.numbered(each)) for each in ("spare_node", "idle_edge"))
        return f"removed {counted(nodes, 'node')}, and {counted(edges, 'control edge')} that ordered nothing"
