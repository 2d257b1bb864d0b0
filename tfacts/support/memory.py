"""Keeps Python's memory management out of the way of bulk work."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_STACK_SLOTS = 1 << 16


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the cycle collector: building many small objects triggers collections that free nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def run_on_one_stack(work: Callable[[], None]) -> None:
    """Call `work` under one large frame, whose chunk of memory then has room for all later frames.

    CPython keeps frames in chunks of 16 kB, and maps and unmaps one whenever a call crosses the end of the last.
    Importing modules and evaluating rules do that thousands of times.
    """

    def run() -> None:
        work()

    run.__code__ = run.__code__.replace(co_stacksize=_STACK_SLOTS)
    run()
