"""Turns the limit on rows into time and memory for a run of Soufflé with a user's rules.

Soufflé's own `.limitsize` stops only recursion, and counts all the rows again in each round.
"""

from __future__ import annotations

import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from tfacts.datalog.engine.budget import limit_for_own_rules
from tfacts.diagnostics import InputError


class Allowance:
    def __init__(self, input_sizes: Sequence[int]) -> None:
        self._limit = limit_for_own_rules(max(input_sizes))
        rows, facts = self._limit.value(), sum(input_sizes)
        # To start, for the user's rules, and for the built-in ones.
        self._seconds = 6 + rows // 500_000 + facts // 20_000
        self._megabytes = 200 + rows // 5_000 + facts // 1_000

    def impose(self, process: int) -> None:
        if sys.platform == "linux":
            import resource

            with suppress(OSError, ValueError, OverflowError):  # it has ended, or has a lower bound already
                resource.prlimit(process, resource.RLIMIT_CORE, (0, 0))
                resource.prlimit(process, resource.RLIMIT_CPU, (self._seconds, self._seconds + 1))
                resource.prlimit(process, resource.RLIMIT_DATA, (self._megabytes * 10**6,) * 2)

    def check(self, status: int, errors: str) -> None:
        """Raises if a run failed for want of more."""
        if sys.platform == "linux" and (status == -signal.SIGXCPU or "bad_alloc" in errors):
            spent = f"{self._seconds:,} seconds" if status == -signal.SIGXCPU else f"{self._megabytes:,} MB"
            remedy = f"to allow more, set {self._limit.variable} above {self._limit.value()}"
            raise InputError("souffle", f"the rules need more than {spent}, and one may never end; {remedy}")
