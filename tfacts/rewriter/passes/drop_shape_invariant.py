"""The pass `tf-drop-while-shape-invariant`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass, Plan
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class DropShapeInvariant(Pass):
    """Remove shape_invariant from each loop whose variables are known to keep their shapes."""

    name = "tf-drop-while-shape-invariant"
    decisions = ("drops_shape_invariant", "may_change_shape")

    def plan(self, analysis: Analysis) -> Plan:
        for loop in analysis.members("drops_shape_invariant"):
            yield partial(loop.set_attributes, {"shape_invariant": None})

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        text = "this loop keeps 'shape_invariant', since its operand #{} may change its shape"
        changing = analysis.grouped("may_change_shape")
        return [Diagnostic(str(loop.location), "note", text.format(*rows[0])) for loop, rows in changing.items()]

    def summarize(self, analysis: Analysis) -> str:
        return f"changed {len(analysis.numbered('drops_shape_invariant')):,} loop(s)"
