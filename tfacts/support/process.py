"""Runs a command so that it ends with a message and a status, whatever becomes of its streams or is sent to it."""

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
    _mend_streams()
    for name in ("SIGTERM", "SIGHUP"):  # so that partial output is removed
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        for limit in LIMITS:  # a mistyped one is the fault of the call, not of some input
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
    except OSError as error:  # as when the help is printed to a full disk
        abandon_standard_output()
        print(cannot(error.filename or "tfacts", "go on", error), file=sys.stderr)
        sys.exit(2)


class _Remarks(io.FileIO):
    """Standard error. Losing it must cost neither the results nor the status."""

    def write(self, data: Any) -> int:
        with suppress(OSError):
            return super().write(data)
        return len(data)


def _mend_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it was closed before the start
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115 (stays open)
    if os.name == "posix":  # a Windows console is no plain file
        remarks = _Remarks(sys.stderr.fileno(), "w", closefd=False)  # a buffer would repeat an interrupted line
        sys.stderr = io.TextIOWrapper(remarks, sys.stderr.encoding, "backslashreplace", line_buffering=True)
