"""Keeps the checked rules in the user's cache folder: checking them takes longer than analysing a small module."""

from __future__ import annotations

import os
import pickle
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tfacts.datalog import engine
from tfacts.datalog.engine import Program, load_program
from tfacts.diagnostics import Source
from tfacts.memory import collector_paused


@collector_paused()
def cached_program(sources: Sequence[Source]) -> Program:
    """As `load_program`. A cache that is missing, stale, damaged or not writable only costs time."""
    key = (sys.version, _engine_version(), [(source.name, source.text) for source in sources])
    with suppress(Exception), _cache_file().open("rb") as file:  # a damaged pickle can raise anything
        if _is_private(os.fstat(file.fileno())) and pickle.load(file) == key:
            cached: Program = pickle.load(file)
            return cached
    program = load_program(*sources)
    with suppress(OSError, RuntimeError):
        _store(_cache_file(), pickle.dumps(key) + pickle.dumps(program))
    return program


def _cache_file() -> Path:
    """One for each installation."""
    folder = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(folder, "tfacts", f"rules-{zlib.crc32(os.fsencode(__file__)):08x}.pickle")


def _engine_version() -> list[int]:
    package = Path(engine.__file__).parent
    return [
        zlib.crc32(path.read_bytes()) for path in (*sorted(package.glob("*.py")), package.parents[1] / "diagnostics.py")
    ]


def _is_private(status: os.stat_result) -> bool:
    """Loading a pickle runs it, so nobody else may have written it."""
    return not hasattr(os, "getuid") or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


def _store(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}")
    try:
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
