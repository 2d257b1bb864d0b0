"""The pass `symbol-dce`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass, Plan


@dataclass(frozen=True)
class EraseDeadSymbols(Pass):
    """Erase the private functions and other symbols that nothing refers to."""

    name = "symbol-dce"
    decisions = ("dead_symbol",)

    def plan(self, analysis: Analysis) -> Plan:
        return [op.erase for op in analysis.members("dead_symbol")]

    def summarize(self, analysis: Analysis) -> str:
        return f"erased {len(analysis.numbered('dead_symbol')):,} symbol(s)"
