"""Times whole processes, and single calls."""

from __future__ import annotations

import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, with those of its children
    memory: float  # the peak, in MB

    def cells(self) -> list[str]:
        return [f"{self.wall:.2f}", f"{self.cpu:.2f}", f"{self.memory:,.0f}"]


class Failed(Exception):
    """A command gave no result."""


class Meter(NamedTuple):
    runs: int
    timeout: float

    def compare(self, *commands: Sequence[str], warm: bool = True) -> list[Cost]:
        """The median cost of each command. They take turns, after a round that only fills the caches if `warm`."""
        rounds = [[self.once(command) for command in commands] for _ in range(self.runs + warm)][warm:]
        return [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]

    def once(self, command: Sequence[str]) -> Cost:
        """A child's peak memory starts at its parent's, so this process must never hold a large input."""
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        with tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, env=environment)
            timer = threading.Timer(self.timeout, process.terminate)  # not a kill, which would leave Soufflé running
            timer.start()
            try:
                _, status, usage = os.wait4(process.pid, 0)
            finally:
                timer.cancel()
            wall = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            errors.seek(max(0, errors.tell() - 1000))
            complaint = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        if wall >= self.timeout:
            raise Failed(f"stopped after {self.timeout:.0f} s")
        # Status 1 with nothing on standard error is a check that has findings.
        if process.returncode and (process.returncode != 1 or complaint):
            raise Failed(f"status {process.returncode}: {complaint}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000
