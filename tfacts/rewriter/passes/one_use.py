"""The pass `tf-guarantee-all-funcs-one-use`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.specialization import MOST_COPIED_OPS, CallSite, Specializer, repoint
from tfacts.support.diagnostics import RewriteRefused


@dataclass(frozen=True)
class GuaranteeOneUse(Pass):
    """Give each call, branch and loop its own copy of a function that is shared, so that it can have its own shapes."""

    name = "tf-guarantee-all-funcs-one-use"
    decisions = ("shared_function",)

    def plan(self, analysis: Analysis) -> Plan:
        if analysis.numbered("outermost_shared_use"):
            yield _Copying(analysis).apply


class _Copying:
    """Reads the relations when it is constructed. The originals stay, for `symbol-dce` to erase."""

    def __init__(self, analysis: Analysis) -> None:
        self._uses = analysis.grouped("separable_use")
        self._pending: list[tuple[CallSite, Operation]] = [
            (CallSite(*site), function) for *site, function in analysis["outermost_shared_use"]
        ]

    def apply(self) -> None:
        specializer, names, copied = Specializer("_copy"), {}, 0
        for site, function in self._pending:
            version = specializer.reserve(function)
            names[site] = version.name
            for original, copy in zip(function.walk(), version.create().walk(), strict=True):
                copied += 1
                self._pending += ((CallSite(copy, *at), callee) for *at, callee in self._uses.get(original, ()))
            if copied > MOST_COPIED_OPS:
                raise RewriteRefused(site.op.location, f"this would copy more than {MOST_COPIED_OPS:,} ops")
        repoint(names)
