"""Shows on a terminal what a long run is doing. The line is gone before anything else is written."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Lock, Thread
from typing import TypeVar

T = TypeVar("T")
_QUIET_SECONDS = 1.0
_ERASE = "\r\x1b[K"


class _Line:
    def __init__(self) -> None:
        self.steps: list[str] = []
        self.lock = Lock()
        self.is_drawn = False
        self.started = self.idle_since = time.monotonic()

    def keep_drawing(self) -> None:
        with suppress(OSError, ValueError):  # the terminal is gone
            while True:
                time.sleep(0.2)
                with self.lock:
                    if self.steps and (seconds := time.monotonic() - self.started) >= _QUIET_SECONDS:
                        width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
                        _write(_ERASE + f"{seconds:.0f} s  {self.steps[-1]}"[: width - 1])
                        self.is_drawn = True


_line: _Line | None = None


def _write(text: str) -> None:
    os.write(sys.stderr.fileno(), text.encode())  # unbuffered, so that it takes no lock that the exit needs


def show_progress() -> None:
    global _line
    if _line is None and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        _line = _Line()
        Thread(target=_line.keep_drawing, daemon=True).start()


@contextmanager
def step(text: str) -> Iterator[None]:
    """Nothing may be written during a step."""
    if _line is None:
        yield
        return
    if not _line.steps and time.monotonic() - _line.idle_since > _QUIET_SECONDS:  # as at a prompt
        _line.started = time.monotonic()
    _line.steps.append(text)
    try:
        yield
    finally:
        with _line.lock, suppress(OSError):
            _line.steps.pop()
            _line.idle_since = time.monotonic()
            if _line.is_drawn and not _line.steps:
                _line.is_drawn = False
                _write(_ERASE)


def track(text: str, items: Iterable[T], total: int) -> Iterator[T]:
    """Yield the items inside a step that counts them."""
    with step(f"{text}: 0 of {total}"):
        for count, item in enumerate(items, 1):
            if _line:
                _line.steps[-1] = f"{text}: {count} of {total}"
            yield item
