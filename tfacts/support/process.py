"""Runs a command so that errors, signals and closed streams end in a message and an exit status, not a traceback."""

from __future__ import annotations

import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from tfacts.support.diagnostics import TfactsError
from tfacts.support.files import abandon_standard_output, cannot
from tfacts.support.limits import LIMITS


def run_command(command: Callable[[], None]) -> NoReturn:
    _set_up_streams()
    for name in ("SIGTERM", "SIGHUP"):  # Exit through an exception, so that partial output is removed.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        for limit in LIMITS:  # Report a mistyped limit once, before any input is read.
            limit.value()
        command()
        sys.exit(0)
    except TfactsError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except MemoryError:
        print("tfacts: error: there is not enough memory for this input", file=sys.stderr)
        sys.exit(2)
    except OSError as error:  # For example, the help was printed to a full disk.
        abandon_standard_output()
        print(cannot(error.filename or "tfacts", "go on", error), file=sys.stderr)
        sys.exit(2)


class _LossyStderr(io.FileIO):
    """Standard error that ignores failed writes, so that they change neither the results nor the exit status."""

    def write(self, data: Any) -> int:
        with suppress(OSError):
            return super().write(data)
        return len(data)


def _set_up_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The stream was closed before Python started.
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115 (stays open)
    if os.name == "posix":  # A Windows console cannot be wrapped as a file.
        raw = _LossyStderr(sys.stderr.fileno(), "w", closefd=False)  # A buffer would repeat an interrupted line.
        sys.stderr = io.TextIOWrapper(raw, sys.stderr.encoding, "backslashreplace", line_buffering=True)
