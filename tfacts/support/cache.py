"""Keeps what is slow to make, and the same in every run, in the user's cache folder.

A file that is missing, stale, damaged or not writable only costs time. Each is one pickle that is replaced whole, so of
two concurrent runs the last one wins.
"""

from __future__ import annotations

import os
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from tfacts.support.diagnostics import InputError
from tfacts.support.files import atomic_write

T = TypeVar("T")


def cached(name: str, key: object, make: Callable[[], T]) -> T:
    """`key` must change whenever the value would."""
    value: T | None = load(name, key)
    if value is None:
        store(name, key, value := make())
    return value


def load(name: str, key: object) -> Any:
    """What was stored with this key, or None. Loading runs code, so a file that others can write is ignored."""
    with suppress(OSError, RuntimeError), _path(name).open("rb") as file:
        status = os.fstat(file.fileno())
        if not hasattr(os, "getuid") or (status.st_uid == os.getuid() and not status.st_mode & 0o022):
            checksum, data = file.read(4), file.read()
            if checksum == _checksum(key, data):
                return pickle.loads(data)
    return None


def store(name: str, key: object, value: object) -> None:
    data = pickle.dumps(value)
    with suppress(OSError, RuntimeError, InputError), atomic_write(_path(name)) as partial:
        partial.touch(0o600, exist_ok=False)
        partial.write_bytes(_checksum(key, data) + data)


def _checksum(key: object, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(ascii(key).encode())).to_bytes(4)


def _path(name: str) -> Path:
    """Each installation and each version of Python has its own files. Raises `RuntimeError` without a home folder."""
    folder = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(folder, "tfacts", f"{name}-{zlib.crc32(os.fsencode(__file__ + sys.version)):08x}.pickle")
