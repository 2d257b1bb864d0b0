"""The pass `prune-unreachable`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass
from tfacts.rewriter.node_edits import entered_graph, erase_nodes


@dataclass(frozen=True)
class PruneUnreachable(Pass):
    """Erase the nodes and functions of a graph that neither serving nor loading needs, such as those of training."""

    name = "prune-unreachable"
    has_graph_form = True

    def apply(self, analysis: Analysis) -> None:
        graph, unreachable = entered_graph(analysis, self.name), analysis.members("unreachable")
        for function in [op for op in unreachable if op.name == "tfg.func"]:
            function.erase()
        erase_nodes(graph.body, [op for op in unreachable if op.name != "tfg.func"])
