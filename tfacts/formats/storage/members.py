"""The members of an archive as a tree of files, under the limits. Nothing is ever unpacked to disk."""

from __future__ import annotations

import re
import stat
import struct
import tarfile
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import IO, BinaryIO

from tfacts.formats.storage.ranges import open_ranges
from tfacts.support.diagnostics import InputError
from tfacts.support.escaping import excerpt, printable
from tfacts.support.limits import ARCHIVE_RATIO, ARCHIVE_SIZE, DEPTH, FILES
from tfacts.support.trees import Node, Parts, Tree, split

LONGEST_NAME = 4096
_ANY_RATIO = 10**9  # Up to this size any ratio is allowed, since weights that are all zero reach the highest.
_MOST_REWINDS = 200  # Each may inflate a member from its start. A vocabulary takes up to two for each layout.
# The libraries let all of these escape on damaged input.
_DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    ValueError,
    IndexError,
    OverflowError,
    RuntimeError,
)


class Archive(Tree):
    is_archive = True

    def __init__(self, name: str, size: int, local_file: Path | None) -> None:
        super().__init__(name, local_file)
        self._most_members, self._deepest = FILES.value(), DEPTH.value()
        self._most_bytes = ARCHIVE_SIZE.value()
        self._most_by_ratio = max(_ANY_RATIO, size * ARCHIVE_RATIO.value())
        self._members = self._bytes = 0
        self._lock = threading.Lock()  # All members are read through one stream.

    def add_member(self, name: str, node: Node) -> None:
        """As in unpacking, the last member of a name wins. The metadata that macOS adds is left out."""
        parts = self.parts_of(name)
        if len(split(node.target)) > self._deepest:
            raise DEPTH.exceeded(self.name, "a link in this archive is nested")
        if "__MACOSX" not in parts and not any(part.startswith("._") for part in parts):
            self.add(parts, node)
        self._members += 1
        if max(self._members, len(self)) > self._most_members:
            raise self.too_many_members()
        self.count_bytes(node.st_size)

    def parts_of(self, name: str) -> Parts:
        parts = split(name)
        if re.match(r"/|[A-Za-z]:/", name) or ".." in parts:
            shown = printable(excerpt(name))
            raise InputError(self.name, f"the member '{shown}' leads out of this archive; pack it with relative names")
        if len(parts) > self._deepest:
            raise DEPTH.exceeded(self.name, "a folder in this archive is nested")
        if len(name) > LONGEST_NAME:
            raise self.damaged()
        return parts

    def count_bytes(self, size: int) -> None:
        self._bytes += size
        if self._bytes > self._most_bytes:
            raise ARCHIVE_SIZE.exceeded(self.name, "this archive unpacks to")
        if self._bytes > self._most_by_ratio:
            raise ARCHIVE_RATIO.exceeded(self.name, "this archive unpacks to")

    def file(self, size: int, open_member: Callable[[], IO[bytes]]) -> Node:
        return Node(stat.S_IFREG, size, partial(self._open, size, open_member))

    def _open(self, size: int, open_member: Callable[[], IO[bytes]]) -> BinaryIO:
        """The member is not touched until it is read, and never to learn its size."""
        opened, rewinds = cache(open_member), 0

        def fetch(offset: int, count: int) -> bytes:
            nonlocal rewinds
            with self._lock, self.reading():
                member = opened()
                rewinds += offset < member.tell()
                if rewinds > _MOST_REWINDS:
                    raise InputError(self.name, "a file in this archive has to be read too often; unpack the archive")
                member.seek(offset)
                if len(data := member.read(count)) != count:
                    raise EOFError
                return data

        return open_ranges(size, fetch)

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE:
            raise self.damaged() from None

    def damaged(self) -> InputError:
        return InputError(self.name, "this archive is truncated or corrupt; copy or pack it again")

    def too_many_members(self) -> InputError:
        return FILES.exceeded(self.name, "this archive has")
