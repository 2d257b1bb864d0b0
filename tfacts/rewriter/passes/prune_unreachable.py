"""The pass `prune-unreachable`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.node_edits import entered_graph, erase_nodes


@dataclass(frozen=True)
class PruneUnreachable(Pass):
    """Erase the nodes and functions of a graph that neither serving nor loading needs, such as those of training."""

    name = "prune-unreachable"
    decisions = ("unreachable",)
    has_graph_form = True

    def plan(self, analysis: Analysis) -> Plan:
        graph, unreachable = entered_graph(analysis, self.name), analysis.members("unreachable")
        yield from (op.erase for op in unreachable if op.name == "tfg.func")
        yield partial(erase_nodes, graph.body, [op for op in unreachable if op.name != "tfg.func"])
