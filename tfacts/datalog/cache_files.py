"""Lists of records in the user's cache folder. What is loaded from them is run, so they are private and checksummed."""

from __future__ import annotations

import marshal
import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

_LARGEST = 4 * 10**6  # bytes
_FAILURES = (OSError, RuntimeError)  # the second for want of a home folder


def read_records(name: str) -> list[Any]:
    """Empty if the file is missing, damaged, overgrown or open to others."""
    try:
        with _path(name).open("rb") as file:
            status = os.fstat(file.fileno())
            if not _is_private(status) or status.st_size > _LARGEST:
                return []
            data = memoryview(file.read())
    except _FAILURES:
        return []
    records = []
    while data:
        header, end = data[:8], 8 + int.from_bytes(data[:4])
        record, data = data[8:end], data[end:]
        if not record or header != _header(record):
            return []
        records.append(marshal.loads(record))
    return records


def replace_records(name: str, *records: Any) -> None:
    with suppress(*_FAILURES):
        path = _path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        try:
            _write(partial, os.O_CREAT | os.O_EXCL, b"".join(map(_framed, records)))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def append_record(name: str, record: Any) -> None:
    """In one write, so that the records of two processes do not mix."""
    with suppress(*_FAILURES):
        _write(_path(name), os.O_APPEND, _framed(record))


def _path(name: str) -> Path:
    """One for each installation and each Python."""
    folder = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(folder, "tfacts", f"{name}-{zlib.crc32(os.fsencode(__file__ + sys.version)):08x}.bin")


def _is_private(status: os.stat_result) -> bool:
    return not hasattr(os, "getuid") or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


def _header(record: bytes | memoryview) -> bytes:
    return len(record).to_bytes(4) + zlib.crc32(record).to_bytes(4)


def _framed(record: Any) -> bytes:
    data = marshal.dumps(record)
    return _header(data) + data


def _write(path: Path, flags: int, data: bytes) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | getattr(os, "O_BINARY", 0) | flags, 0o600), "wb") as file:
        file.write(data)
