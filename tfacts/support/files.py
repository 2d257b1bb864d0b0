"""Reads and writes files and the standard streams. A failure is an `InputError`."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import webencodings  # type: ignore[import-untyped]

from tfacts.support.diagnostics import InputError, Source
from tfacts.support.limits import FILE_SIZE

STANDARD_INPUT = "<stdin>"


def cannot(place: object, action: str, error: OSError) -> InputError:
    return InputError(place, f"cannot {action}: {(error.strerror or str(error)).lower()}")


@contextmanager
def trying_to(action: str, place: object) -> Iterator[None]:
    """Turn an `OSError` in the block into the error "`place`: cannot `action`"."""
    try:
        yield
    except OSError as error:
        raise cannot(place, action, error) from None


def read_bytes(path: Path) -> bytes:
    with trying_to("read", path), path.open("rb") as file:
        return read_bounded(file, path)


def read_bounded(file: BinaryIO, place: object) -> bytes:
    """Read in pieces up to the size limit, since the size of a pipe or a device is not known in advance."""
    pieces: list[bytes] = []
    size, known_size, most = 0, 0, FILE_SIZE.value()
    with suppress(OSError):  # A pipe cannot seek.
        start = file.tell()
        known_size = file.seek(0, os.SEEK_END) - start
        file.seek(start)
    while max(size, known_size) <= most:
        if not (piece := file.read(max(known_size - size, 1 << 20))):
            return b"".join(pieces)
        pieces.append(piece)
        size += len(piece)
    raise FILE_SIZE.exceeded(place, "this input has")


def decode(data: bytes, place: object, errors: str = "surrogateescape") -> str:
    """Decode UTF-8, or what a byte order mark announces. By default, bytes that are not UTF-8 become surrogates."""
    try:
        return str(webencodings.decode(data, "utf-8", errors)[0])
    except UnicodeDecodeError as error:
        raise InputError(place, f"this is not valid {error.encoding.upper()} text: {error.reason}") from None


def read_input(path: str | Path) -> tuple[str, bytes]:
    """The name and content of a file, or of standard input for `-`."""
    if path == "-":
        return STANDARD_INPUT, read_bounded(sys.stdin.buffer, STANDARD_INPUT)
    return str(path), read_bytes(Path(path))


def as_source(name: str, content: bytes | str) -> Source:
    text = content.removeprefix("\ufeff") if isinstance(content, str) else decode(content, name)
    return Source(name, text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text)


def read_source(path: str | Path) -> Source:
    return as_source(*read_input(path))


def is_stream(path: Path) -> bool:
    """Whether the path is a pipe or a device, which can be written to but not replaced."""
    return str(path) == "/dev/stdout" or (os.path.exists(path) and not path.is_file() and not path.is_dir())  # noqa: PTH110 (never raises)


def encode(text: str) -> bytes:
    """Encode as UTF-8, and restore the bytes that `decode` kept as surrogates."""
    return text.encode("utf-8", "surrogateescape")


@contextmanager
def atomic_write(target: Path, *, may_replace_folder: bool = False) -> Iterator[Path]:
    """Yield a hidden path beside `target`, and rename the file or folder made there to `target` if the block succeeds.

    After a failure, `target` is as it was. A link at `target` is replaced, not followed.
    """
    stem = f".{target.name[:100]}.{os.urandom(4).hex()}"
    partial, old = target.with_name(f"{stem}.partial"), target.with_name(f"{stem}.old")
    with trying_to("make the folder", target.parent):
        target.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield partial
        if may_replace_folder and target.exists() and (target.is_dir() or partial.is_dir()):
            target.rename(old)  # A rename can replace only a file with a file, so move the old one aside first.
        partial.replace(target)
    finally:
        with suppress(OSError):
            if old.exists() and not target.exists():
                old.rename(target)
            _remove(old)
        with suppress(OSError):
            _remove(partial)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Replace a file atomically and keep its permissions, or write straight to a pipe or a device."""
    with trying_to("write", path), suppress(BrokenPipeError):
        if is_stream(path) or path.is_dir():
            path.write_bytes(encode(text))
            return
        with atomic_write(real := Path(os.path.realpath(path))) as partial:
            partial.write_bytes(encode(text))
            if real.exists():
                shutil.copymode(real, partial)


def write_standard_output(text: str) -> None:
    """Write and flush. It is not an error if the reader, such as `head`, has closed the pipe."""
    try:
        sys.stdout.buffer.write(encode(text))
        sys.stdout.buffer.flush()
    except OSError as error:
        abandon_standard_output()
        if not isinstance(error, BrokenPipeError):
            raise cannot("<stdout>", "write", error) from None


def abandon_standard_output() -> None:
    """Point stdout at /dev/null, so that the flush at exit cannot fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
