"""Turns the limit on rows into time and memory for a run of Soufflé with a user's rules.

Soufflé's own `.limitsize` stops only recursion, and counts all the rows again in each round.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import Popen, TimeoutExpired

from tfacts.datalog.engine.budget import limit_for_own_rules
from tfacts.support.diagnostics import InputError

_INTERVAL = 0.05  # seconds


class Allowance:
    def __init__(self, input_sizes: Sequence[int]) -> None:
        self._limit = limit_for_own_rules(max(input_sizes))
        rows, facts = self._limit.value(), sum(input_sizes)
        # To start, for the user's rules, and for the built-in ones.
        self._seconds = 6 + rows // 500_000 + facts // 20_000
        self._megabytes = 200 + rows // 5_000 + facts // 1_000

    def watch(self, process: Popen[str]) -> tuple[str, str]:
        """The output of the process, unless it needs more. Only Linux tells how much a running process has used.

        A hard bound on memory would not do: when `cat` gets none, Soufflé goes on with part of the text.
        """
        while True:
            with suppress(TimeoutExpired):
                return process.communicate(timeout=_INTERVAL)
            seconds, megabytes = _used(process.pid)
            if seconds > self._seconds or megabytes > self._megabytes:
                spent = f"{self._seconds:,} seconds" if seconds > self._seconds else f"{self._megabytes:,} MB"
                remedy = f"to allow more, set {self._limit.variable} above {self._limit.value()}"
                raise InputError("souffle", f"the rules need more than {spent}, and one may never end; {remedy}")


def _used(process: int) -> tuple[float, float]:
    """CPU seconds, and resident megabytes."""
    try:
        fields = Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return 0, 0
    user, system, pages = int(fields[11]), int(fields[12]), int(fields[21])
    return (user + system) / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 10**6
