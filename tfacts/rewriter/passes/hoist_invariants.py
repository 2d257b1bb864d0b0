"""The pass `hoist-invariants`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.diagnostics import RewriteRefused
from tfacts.rewriter.base import Pass
from tfacts.rewriter.invariant_hoisting import InvariantHoisting
from tfacts.rewriter.node_edits import entered_graph


@dataclass(frozen=True)
class HoistInvariants(Pass):
    """Have a graph's init op compute, once, the work that depends only on constants and read-only variables."""

    name = "hoist-invariants"
    has_graph_form = True

    def apply(self, analysis: Analysis) -> None:
        graph = entered_graph(analysis, self.name)
        for op in analysis.members("train_op"):
            raise RewriteRefused(op.location, "this MetaGraph has a train op, which would go on with stale values")
        InvariantHoisting(analysis, graph).apply()

    def summarize(self, analysis: Analysis) -> str:
        values, calls = (len(analysis.numbered(name)) for name in ("stored_value", "split_call"))
        return f"hoisted {values:,} value(s), through {calls:,} call(s)" if values else "no work to hoist"
