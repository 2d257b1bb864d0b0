"""The pass `tf-stack-ops-decomposition`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass, Plan, option, run_phase
from tfacts.rewriter.passes.stack_ops_decomposition.decomposition import Decomposition
from tfacts.rewriter.passes.stack_ops_decomposition.versions import Versions
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class StackOpsDecomposition(Pass):
    """Replace each stack that @main reaches by two local variables: a buffer of fixed size, and a count."""

    name = "tf-stack-ops-decomposition"
    decisions = ("stack_element", "stack_capacity", "stack_widened", "stack_copied", "stack_refusal")
    refusals = "stack_finding"

    start: str = option("main", "Start at @main, or at every function that serves requests.", ("main", "requests"))

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        text = "this stack is not decomposed: it is made in a function or region that the pass does not enter"
        return [Diagnostic(str(stack.location), "note", text) for stack in analysis.members("stack_left_alone")]

    def plan(self, analysis: Analysis) -> Plan:
        versions = Versions(analysis)
        if versions.need_copies:
            # The copies are analysed afresh, so that each function has one signature when it is decomposed.
            return versions.separate, lambda: run_phase(_decompose, analysis.again())
        return _decompose(analysis)


def _decompose(analysis: Analysis) -> Plan:
    yield Decomposition(analysis).apply
