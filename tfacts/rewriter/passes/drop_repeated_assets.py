"""The pass `drop-repeated-assets`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass, Plan


@dataclass(frozen=True)
class DropRepeatedAssets(Pass):
    """Declare an asset once, where a model declares the same file for the same tensor several times."""

    name = "drop-repeated-assets"
    decisions = ("repeated_asset",)
    has_graph_form = True

    def plan(self, analysis: Analysis) -> Plan:
        return [op.erase for op, _ in analysis["repeated_asset"]]

    def summarize(self, analysis: Analysis) -> str:
        return f"dropped {len(analysis.numbered('repeated_asset')):,} declaration(s)"
