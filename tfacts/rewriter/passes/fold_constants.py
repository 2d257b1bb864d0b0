"""The pass `tf-fold-constants`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.splicing import Splicer


@dataclass(frozen=True)
class FoldConstants(Pass):
    """Write inferred integers and booleans as constants, and keep only the side that a branch is known to take."""

    name = "tf-fold-constants"
    decisions = ("folded_value", "settled_control_flow")

    def plan(self, analysis: Analysis) -> Plan:
        splicer = Splicer(analysis)
        yield from (partial(splicer.forward_to_constant, *row) for row in analysis["folded_value"])
        yield from (partial(_settle, splicer, *row) for row in analysis["settled_control_flow"])

    def summarize(self, analysis: Analysis) -> str:
        values, branches = (len(analysis.numbered(name)) for name in self.decisions)
        return f"folded {values:,} value(s) and {branches:,} branch(es) or loop(s)"


def _settle(splicer: Splicer, op: Operation, function: Operation, role: str) -> None:
    """Move the function's ops in front of the op. A loop that is not entered gives its operands back."""
    is_branch = role == "branch"
    splicer.forward(function.body.arguments, op.operands[1:] if is_branch else op.operands, op)
    splicer.splice(function.body, op.results if is_branch else (), op)
    if not is_branch:
        splicer.forward(op.results, op.operands, op)
    op.erase()
    function.erase()
