"""Lists the members of a zip archive, from its directory alone."""

from __future__ import annotations

import io
import os
import stat
import zipfile
from contextlib import suppress
from functools import partial
from typing import IO, cast

from tfacts.formats.storage.members import LONGEST_NAME, Archive
from tfacts.formats.storage.ranges import FIRST_BLOCK, RangeFile
from tfacts.support.diagnostics import InputError
from tfacts.support.limits import FILES
from tfacts.support.trees import FOLDER, Node

ZIP_MAGICS = (b"PK\x03\x04", b"PK\x05\x06")
_ENCRYPTED, _UTF_8 = 0x1, 0x800
_UNIX = 3
_END_BYTES = 1 << 17  # The search for the directory reads no more than this.
_DIRECTORY_BYTES_A_MEMBER = 256  # on average, at the limit of members


def scan_zip(archive: Archive, file: RangeFile) -> None:
    file.first_block = FIRST_BLOCK
    directory = _Directory(archive, file)
    zipped = zipfile.ZipFile(cast(IO[bytes], directory))
    directory.most = file.size
    file.stops = sorted(member.header_offset for member in zipped.infolist())
    for member in zipped.infolist():
        if member.flag_bits & _ENCRYPTED:
            raise InputError(archive.name, "this archive is encrypted; unpack it, or pack it without a password")
        # `zipfile` puts no bound on what one read of another method unpacks.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(archive.name, "this archive is not compressed with Deflate; unpack it, or pack it again")
        name = _name(member)
        archive.add_member(name, FOLDER if name.endswith("/") else _node(archive, zipped, member))


def _name(member: zipfile.ZipInfo) -> str:
    """Windows may write backslashes, and macOS writes UTF-8 without saying so."""
    name = member.filename.replace("\\", "/")
    with suppress(UnicodeError):
        return name if member.flag_bits & _UTF_8 else name.encode("cp437").decode()
    return name


def _node(archive: Archive, zipped: zipfile.ZipFile, member: zipfile.ZipInfo) -> Node:
    mode = member.external_attr >> 16 if member.create_system == _UNIX else 0
    if stat.S_ISLNK(mode):
        with zipped.open(member) as link:
            return Node(stat.S_IFLNK, target=os.fsdecode(link.read(LONGEST_NAME)))
    return FOLDER if stat.S_ISDIR(mode) else archive.file(member.file_size, partial(zipped.open, member))


class _Directory(io.BufferedIOBase):
    """The file as `zipfile` sees it. It would read and parse a directory of any size, before members are counted."""

    def __init__(self, archive: Archive, file: RangeFile) -> None:
        self._archive, self._file = archive, file
        self.most = _END_BYTES + _DIRECTORY_BYTES_A_MEMBER * FILES.value()

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def read(self, size: int | None = -1) -> bytes:
        if min(size or 0, self._file.size) > self.most:
            raise self._archive.too_many_members()
        return self._file.read(size)
