"""The pass `tfrt-lower-tf-savedmodel`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass, Plan, option
from tfacts.rewriter.passes.lower_saved_model.hoisting import Hoisting
from tfacts.rewriter.passes.lower_saved_model.lowering import Lowering
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class LowerSavedModel(Pass):
    """Turn a saved model into plain functions, one for each exported name."""

    name = "tfrt-lower-tf-savedmodel"
    decisions = ("exported_name", "blocks_export")
    refusals = "lowering_finding"

    hoist_invariant_ops: bool = option(False, "First move what is the same on every request into a function run once.")
    fuse_get_resource_ops: bool = option(True, "Fetch the hoisted values of one block and device with one op.")
    interprocedural: bool = option(
        False, "Hoist every read that the rules prove safe, not only those TensorFlow would."
    )
    speculative: bool = option(True, "As TensorFlow does, also hoist work that can fail or that gives a large result.")

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        if self.interprocedural and not self.hoist_invariant_ops:
            return [
                Diagnostic("--pass", "warning", "interprocedural=true does nothing without hoist-invariant-ops=true")
            ]
        return []

    def summarize(self, analysis: Analysis) -> str:
        hoisted = f"hoisted {len(analysis.numbered('hoistable')):,} op(s); " if self.hoist_invariant_ops else ""
        exported = len(analysis["exported_name"]) if analysis["lowered_module"] else 0
        return f"{hoisted}exported {exported} function(s)"

    def plan(self, analysis: Analysis) -> Plan:
        lowering = Lowering(analysis) if analysis["lowered_module"] else None
        if self.hoist_invariant_ops:
            yield partial(Hoisting(analysis).apply, self.fuse_get_resource_ops)
        if lowering:
            yield lowering.apply

    def shown_decisions(self) -> tuple[str, ...]:
        return (*self.decisions, "hoistable", "stays") if self.hoist_invariant_ops else self.decisions
