"""Inlines the calls of `func.func`."""

from __future__ import annotations

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_string
from tfacts.ir.core import Operation
from tfacts.rewriter.specialization import MOST_COPIED_OPS
from tfacts.rewriter.splicing import Splicer
from tfacts.support.diagnostics import RewriteRefused


class FunctionInlining:
    """Reads the relations when it is constructed. What they say of an op also holds for its copies."""

    def __init__(self, analysis: Analysis, calls: list[Operation]) -> None:
        self._callees: dict[Operation, Operation] = dict(analysis["inlinable"])
        self._keeps_device = set(analysis.members("keeps_device"))
        self._splicer = Splicer(analysis)
        # Callers go first. Otherwise a chain of calls that return their argument would move the same uses repeatedly.
        self._pending = calls[::-1]

    def apply(self) -> None:
        copied = 0
        while self._pending:
            call = self._pending.pop()
            if (copied := copied + self._inline(call)) > MOST_COPIED_OPS:
                raise RewriteRefused(call.location, f"inlining would copy more than {MOST_COPIED_OPS:,} ops")

    def _inline(self, call: Operation) -> int:
        """Return the number of ops copied."""
        function, has_device = self._callees[call].clone({}), as_string(call.attributes.get("device"))
        pairs = list(zip(self._callees[call].walk(), function.walk(), strict=True))
        for original, copy in reversed(pairs):
            if has_device and original not in self._keeps_device:
                copy.set_attributes({"device": call.attributes["device"]})
            if has_device or original in self._keeps_device:
                self._keeps_device.add(copy)
            if original in self._callees:
                self._callees[copy] = self._callees[original]
                self._pending.append(copy)
        self._splicer.forward(function.body.arguments, call.operands, call)
        self._splicer.splice(function.body, call.results, call)
        call.erase()
        return len(pairs)
