"""The command line. It uses only the names that `tfacts` exports, and `tfacts.support`."""

import atexit
import gc
import os
import sys
from contextlib import suppress

from tfacts.support.memory import run_on_one_stack
from tfacts.support.process import run_command


def main() -> None:
    gc.disable()  # A command is short and makes little cyclic garbage, so collecting would only cost time.
    status: list[int] = []
    atexit.register(_leave, status)  # The first to be registered runs last.
    try:
        run_command(lambda: run_on_one_stack(_dispatch))
    except SystemExit as stop:
        status += [stop.code] if isinstance(stop.code, int) else []
        raise


def _leave(status: list[int]) -> None:
    """Skip Python's own shutdown, which would free every object one by one."""
    if status:
        with suppress(OSError):  # That shutdown then reports what cannot be written.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(*status)


def _dispatch() -> None:
    from tfacts.cli.commands import application  # Imported late, so that Ctrl-C is handled while it loads.
    from tfacts.support.progress import show_progress
    from tfacts.support.snapshot import one_snapshot

    show_progress()
    with one_snapshot():
        application(sys.argv[1:])(prog_name="tfacts")
