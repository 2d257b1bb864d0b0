"""The pass `tf-executor-graph-pruning`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass, Plan


@dataclass(frozen=True)
class PruneGraphs(Pass):
    """Erase the nodes of each tf_executor graph that no fetch depends on. A graph that fetches nothing is kept."""

    name = "tf-executor-graph-pruning"
    decisions = ("prunable",)

    def plan(self, analysis: Analysis) -> Plan:
        return [op.erase for op in analysis.members("prunable")]
