"""Resource lifting, its cleanup, and the promotion of variables to arguments."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.functions import symbol_name
from tfacts.rewriter.base import Pass, Plan, option
from tfacts.rewriter.passes.resource_lifting.cleanup import clean
from tfacts.rewriter.passes.resource_lifting.handles import merge_handles, raise_handles
from tfacts.rewriter.passes.resource_lifting.lifting import lift
from tfacts.rewriter.passes.resource_lifting.narrowing import cast_all_returns
from tfacts.rewriter.passes.resource_lifting.promotion import promote
from tfacts.support.diagnostics import Diagnostic, RewriteRefused

_DECISIONS = (
    "lifted_operand",
    "idle_operand",
    "lifted_capture",
    "unliftable_resource",
    "unliftable_call",
    "merged_handle",
    "forwarded_read",
    "overwritten_assign",
)


@dataclass(frozen=True)
class ResourceLifting(Pass):
    """Move the reads and assigns of variables out of each cluster, so that its inside computes on values only."""

    name = "tf-resource-op-lifting"
    decisions = (*_DECISIONS, "assumed_initialized")

    def options(self) -> dict[str, str]:
        return {"lifting": "true"}

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        return _stopped_blocks(analysis)

    def apply(self, analysis: Analysis) -> None:
        super().apply(_run_phases(analysis, clean, merge_handles, lift))

    def plan(self, analysis: Analysis) -> Plan:
        return _finish(analysis)


@dataclass(frozen=True)
class ResourceLiftingForMain(Pass):
    """Move reads and assigns out of the branches, loops and calls of @main, and remove its local variables."""

    name = "tf-resource-op-lifting-for-main-function"
    decisions = _DECISIONS

    def options(self) -> dict[str, str]:
        return {"lifting": "true", "functions": "main"}

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        return _stopped_blocks(analysis)

    def apply(self, analysis: Analysis) -> None:
        _require_one_block(analysis, "expect the function to have 1 block while it has {blocks}")
        super().apply(_run_phases(analysis, clean, merge_handles, lift))

    def plan(self, analysis: Analysis) -> Plan:
        return _finish(analysis)


@dataclass(frozen=True)
class PromoteResources(Pass):
    """Make @main a function of values: variables come in as arguments, and their new values go out as results."""

    name = "tf-promote-resources-to-args"
    decisions = (*_DECISIONS, "raised_handle", "promoted_handle")

    functions: str = option("main", "The functions to treat, with commas between their names.")
    nested_handles: bool = option(False, "Also promote the variables that only a branch, a loop or a callee names.")

    def options(self) -> dict[str, str]:
        return super().options() | {"lifting": "true", "functions": self.functions or "main"}

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        return _stopped_blocks(analysis)

    def apply(self, analysis: Analysis) -> None:
        names = self.options()["functions"].split(",")
        for name in filter(None, names):
            if len(names) > 1:
                analysis = Analysis(analysis.module, replace(self, functions=name).options(), analysis.ruleset)
            _require_one_block(analysis, "expects function '{name}' to have 1 block, got {blocks}")
            super().apply(_run_phases(analysis, clean, raise_handles, merge_handles, lift, clean))

    def plan(self, analysis: Analysis) -> Plan:
        return [*promote(analysis), partial(cast_all_returns, analysis.module.root)]


def _run_phases(analysis: Analysis, *phases: Callable[[Analysis], Plan]) -> Analysis:
    """Return an analysis of the result. A phase that has nothing to do leaves its analysis to the next."""
    for phase in phases:
        if edits := list(phase(analysis)):
            analysis.release()
            for edit in edits:
                edit()
            analysis = analysis.again()
    return analysis


def _finish(analysis: Analysis) -> Plan:
    return [*clean(analysis), partial(cast_all_returns, analysis.module.root)]


def _stopped_blocks(analysis: Analysis) -> list[Diagnostic]:
    faults = ((str(op.location), text) for _, op, text, severity in analysis["unliftable_call"] if severity != "error")
    return [Diagnostic(place, "warning", text) for place, text in dict.fromkeys(faults)]


def _require_one_block(analysis: Analysis, message: str) -> None:
    for function in analysis.members("lifted_function"):
        if (blocks := len(function.regions[0])) != 1:
            raise RewriteRefused(function.location, message.format(name=symbol_name(function), blocks=blocks))
