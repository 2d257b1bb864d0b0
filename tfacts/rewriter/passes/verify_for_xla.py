"""The pass `tf-verify-for-xla`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass, Plan, option
from tfacts.support.diagnostics import Diagnostic, RewriteRefused

_MOST_REPORTED = 10


@dataclass(frozen=True)
class VerifyForXla(Pass):
    """Refuse a module that XLA cannot compile as it is: one with a handle, a list, or a shape that is not static."""

    name = "tf-verify-for-xla"
    decisions = ("not_lowered",)

    stage: str = option("final", "With early, refuse only what no later pass can mend.", ("final", "early"))

    def plan(self, analysis: Analysis) -> Plan:
        errors = list(
            dict.fromkeys(Diagnostic(str(op.location), "error", text) for op, text in analysis["not_lowered"])
        )
        if errors:
            shown, rest = errors[:_MOST_REPORTED], errors[_MOST_REPORTED:]
            more = [Diagnostic(rest[0].place, "note", f"{len(rest):,} more, from here on")] if rest else []
            raise RewriteRefused.of([*shown, *more])
        return ()

    def summarize(self, analysis: Analysis) -> str:
        return "found no fault"
