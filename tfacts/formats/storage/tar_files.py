"""Lists the members of a tar archive."""

from __future__ import annotations

import stat
import tarfile
from functools import partial
from typing import IO, cast

from tfacts.formats.storage.gzip_stream import GzipStream
from tfacts.formats.storage.members import Archive
from tfacts.formats.storage.ranges import FIRST_BLOCK, RangeFile
from tfacts.support.limits import FILES
from tfacts.support.trees import FOLDER, Node

_BLOCK = tarfile.BLOCKSIZE
_LONGEST_HEADER = 1 << 20
_HEADER_BYTES_A_MEMBER = 5 * _BLOCK  # on average, at the limit of members
_BYTES_A_FIELD = 100
_DIGITS_AS_ONES = bytes.maketrans(b"0123456789", b"1" * 10)


def is_tar_header(head: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(head[:_BLOCK], "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return head[:_BLOCK] == bytes(_BLOCK) or head[257:262] == b"ustar"  # It is empty, or it is damaged.
    return True


def scan_tar(archive: Archive, stream: RangeFile | GzipStream) -> None:
    """Of a plain archive only the headers are read. A gzipped one is read to its end, where its checksum is."""
    headers = _Headers(archive, stream)
    tar = tarfile.TarFile(fileobj=cast(IO[bytes], headers), encoding="utf-8")
    starts = []
    for member in tar:
        if member.size < 0 or tar.offset < stream.tell():
            raise archive.damaged()
        archive.add_member(member.name, _node(archive, tar, member))
        archive.count_bytes(max(0, tar.offset - member.offset_data - member.size - _BLOCK))
        starts.append(member.offset)
        headers.charge(member)
        if isinstance(stream, GzipStream):
            stream.mark()
    # `tarfile` takes a damaged or missing header for the end.
    if headers.last != bytes(_BLOCK):
        raise archive.damaged()
    if isinstance(stream, GzipStream):
        while rest := stream.read(FIRST_BLOCK):
            archive.count_bytes(len(rest))
    else:
        stream.stops, stream.first_block = starts, FIRST_BLOCK
    tar.fileobj = cast(IO[bytes], stream)


def _node(archive: Archive, tar: tarfile.TarFile, member: tarfile.TarInfo) -> Node:
    if member.isreg():
        return archive.file(member.size, partial(_open_member, tar, member))
    if member.issym():
        return Node(stat.S_IFLNK, target=member.linkname)
    if member.islnk():
        if linked := archive.node(archive.parts_of(member.linkname)):
            return linked
        return Node(stat.S_IFLNK, target="/")  # It dangles.
    return FOLDER if member.isdir() else Node(stat.S_IFCHR, member.size)


def _open_member(tar: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    return cast(IO[bytes], tar.extractfile(member))


class _Headers:
    """The stream as `tarfile` sees it while it lists. It would read and keep an extended header of any size."""

    def __init__(self, archive: Archive, stream: RangeFile | GzipStream) -> None:
        self._archive, self._stream = archive, stream
        self._budget = _LONGEST_HEADER + _HEADER_BYTES_A_MEMBER * FILES.value()
        self.seek, self.tell = stream.seek, stream.tell
        self.last = b""
        self._size = 0  # of the headers of one member

    def charge(self, member: tarfile.TarInfo) -> None:
        """Count what `tarfile` keeps of the member that was just read."""
        self._budget -= self._size + _BYTES_A_FIELD * (len(member.pax_headers) + len(member.sparse or ()))
        self._size = 0
        if self._budget < 0:
            raise self._archive.too_many_members()

    def read(self, size: int) -> bytes:
        self._size += size
        if size < 0 or self._size > _LONGEST_HEADER:
            raise self._archive.damaged()
        self.last = self._stream.read(size)
        # Before Python 3.11.10, a long number in an extended header takes quadratic time.
        if b"1" * _BLOCK in self.last.translate(_DIGITS_AS_ONES):
            raise self._archive.damaged()
        return self.last
