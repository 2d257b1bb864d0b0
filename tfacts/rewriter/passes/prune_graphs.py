"""The pass `tf-executor-graph-pruning`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass


@dataclass(frozen=True)
class PruneGraphs(Pass):
    """Erase the nodes of each tf_executor graph that no fetch depends on. A graph that fetches nothing is kept."""

    name = "tf-executor-graph-pruning"

    def apply(self, analysis: Analysis) -> None:
        for op in analysis.members("prunable"):
            op.erase()
