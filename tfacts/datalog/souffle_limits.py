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


def communicate_within_limits(process: Popen[str], input_sizes: Sequence[int]) -> tuple[str, str]:
    """Wait for the output of the process, and raise if it uses too much. Only Linux reports the usage.

    This polls instead of setting an rlimit: when `cat` runs out of memory, Soufflé goes on with a truncated string.
    """
    limit = limit_for_own_rules(max(input_sizes))
    rows, facts = limit.value(), sum(input_sizes)
    # The three terms pay for start-up, for the user's rules, and for the built-in ones.
    most_seconds, most_megabytes = 6 + rows // 500_000 + facts // 20_000, 200 + rows // 5_000 + facts // 1_000
    while True:
        with suppress(TimeoutExpired):
            return process.communicate(timeout=_INTERVAL)
        seconds, megabytes = _used(process.pid)
        if seconds > most_seconds or megabytes > most_megabytes:
            spent = f"{most_seconds:,} seconds" if seconds > most_seconds else f"{most_megabytes:,} MB"
            remedy = f"to allow more, set {limit.variable} above {rows}"
            raise InputError("souffle", f"the rules need more than {spent}, and one may never end; {remedy}")


def _used(process: int) -> tuple[float, float]:
    """CPU seconds, and resident megabytes."""
    try:
        fields = Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return 0, 0
    user, system, pages = int(fields[11]), int(fields[12]), int(fields[21])
    return (user + system) / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 10**6
