"""Reads and writes files and the standard streams. A failure is an `InputError`."""

from __future__ import annotations

import codecs
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from tfacts.support.diagnostics import InputError, Source
from tfacts.support.limits import FILE_SIZE

STANDARD_INPUT = "<stdin>"


def cannot(place: object, action: str, error: OSError) -> InputError:
    return InputError(place, f"cannot {action}: {(error.strerror or str(error)).lower()}")


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return _read_bounded(file, path, os.fstat(file.fileno()).st_size)
    except OSError as error:
        raise cannot(path, "read", error) from None


def _read_bounded(file: BinaryIO, place: object, known_size: int) -> bytes:
    """A pipe or a device does not say how much is to come."""
    pieces: list[bytes] = []
    size, most = 0, FILE_SIZE.value()
    while max(size, known_size) <= most:
        if not (piece := file.read(max(known_size - size, 1 << 20))):
            return b"".join(pieces)
        pieces.append(piece)
        size += len(piece)
    raise FILE_SIZE.exceeded(place, "this input has")


def decode(data: bytes) -> str:
    """Text as editors and shells save it. Bytes that are not UTF-8 are kept, as surrogates."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return data.decode("utf-8-sig", "surrogateescape")


def read_input(path: str | Path) -> tuple[str, bytes]:
    """The name and content of a file, or of standard input for `-`."""
    if path == "-":
        return STANDARD_INPUT, _read_bounded(sys.stdin.buffer, STANDARD_INPUT, 0)
    return str(path), read_bytes(Path(path))


def as_source(name: str, content: bytes | str) -> Source:
    text = content.removeprefix("\ufeff") if isinstance(content, str) else decode(content)
    return Source(name, text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text)


def read_source(path: str | Path) -> Source:
    return as_source(*read_input(path))


def is_stream(path: Path) -> bool:
    """A pipe or a device, which cannot be replaced."""
    return str(path) == "/dev/stdout" or (os.path.exists(path) and not path.is_file() and not path.is_dir())  # noqa: PTH110 (never raises)


def write_text(path: Path, text: str) -> None:
    """Write a file whole or not at all, so that a failure leaves the old one. Its folder is made if need be."""
    data = text.encode("utf-8", "surrogateescape")
    try:
        if is_stream(path) or path.is_dir():
            with suppress(BrokenPipeError):
                path.write_bytes(data)
            return
        make_directory(path.parent)
        target = Path(os.path.realpath(path))
        partial = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.partial")
        try:
            partial.write_bytes(data)
            if target.exists():
                partial.chmod(target.stat().st_mode)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise cannot(path, "write", error) from None


def make_directory(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot(path, "make the folder", error) from None


def write_standard_output(text: str) -> None:
    """A reader that stops early, such as `head`, is no failure."""
    try:
        sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
        sys.stdout.buffer.flush()
    except OSError as error:
        abandon_standard_output()
        if not isinstance(error, BrokenPipeError):
            raise cannot("<stdout>", "write", error) from None


def abandon_standard_output() -> None:
    """Or Python tries again at exit to write what is left."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
