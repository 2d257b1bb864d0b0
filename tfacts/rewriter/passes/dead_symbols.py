"""The pass `symbol-dce`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass


@dataclass(frozen=True)
class EraseDeadSymbols(Pass):
    """Erase the private functions and other symbols that nothing refers to."""

    name = "symbol-dce"

    def apply(self, analysis: Analysis) -> None:
        for op in analysis.members("dead_symbol"):
            op.erase()

    def summarize(self, analysis: Analysis) -> str:
        return f"erased {len(analysis.numbered('dead_symbol')):,} symbol(s)"
