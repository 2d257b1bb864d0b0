"""Checks the bytes of tensors against their entries, a chunk at a time."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby
from operator import attrgetter
from typing import BinaryIO, Literal, TypeAlias

from tfacts.formats.checkpoint.index import Entry
from tfacts.formats.checksums import extend_crc, mask
from tfacts.formats.dtypes import element_width
from tfacts.formats.folder import open_file
from tfacts.formats.messages import parse_as
from tfacts.formats.nan import has_nan
from tfacts.ir.types import element_count
from tfacts.support.diagnostics import InputError
from tfacts.support.escaping import printable
from tfacts.support.paths import AnyPath

# The fact `stored_data` says what each means.
Verdict: TypeAlias = Literal[
    "sound", "nan", "skipped", "overlaid", "unopened", "short", "size", "checksum", "byte-order"
]

_CHUNK_BYTES = 1 << 18  # It stays in the processor's cache between the checksum and the search for NaN.
_STRING, _VARIANT = "!tf_type.string", "!tf_type.variant"
_LONGEST_VARINT = 10


def verify(
    folder: AnyPath,
    entries: Iterable[Entry],
    is_big_endian: bool,
    reads_data: bool = True,
    copy: BinaryIO | None = None,
) -> Iterator[tuple[Entry, Verdict]]:
    """Judge each entry once, in the order of the files. Without `reads_data`, only sizes are compared.

    The bytes that were read of an entry have gone to `copy` when its verdict comes.
    """
    for path, group in groupby(sorted(set(entries)), attrgetter("path")):
        with ExitStack() as stack:
            try:
                file = stack.enter_context(open_file(folder, path))
                shard = _Shard(file, ">" if is_big_endian else "<", reads_data, copy)
            except OSError:
                shard = None
            for entry in group:
                yield entry, shard.judge(entry) if shard else "unopened"


def damaged_tensor(folder: AnyPath, entry: Entry, name: str) -> InputError:
    message = f"the tensor '{printable(name)}' is damaged or cannot be read; `tfacts check` says why"
    return InputError(folder / entry.path, message)


class _Refused(Exception):
    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


class _Shard:
    def __init__(self, file: BinaryIO, order: str, reads_data: bool, copy: BinaryIO | None) -> None:
        self._file = file
        self._copy = copy
        self._order = order
        self._reads_data = reads_data
        self._length = file.seek(0, os.SEEK_END)
        self._budget = 2 * self._length  # Entries that overlap must not make the work quadratic.
        self._crc = 0

    def judge(self, entry: Entry) -> Verdict:
        count, is_numeric = element_count(entry.shape), entry.element not in (_STRING, _VARIANT)
        if is_numeric and entry.size != count * (element_width(entry.element) or 0):
            return "size"
        if entry.element == _STRING and entry.size < count:
            return "size"
        if entry.element == _VARIANT and self._order == ">":
            return "byte-order"
        if entry.offset < 0 or (entry.size and entry.offset + entry.size > self._length):
            return "short"
        if not self._reads_data:
            return "skipped"
        if self._budget < 0:
            return "overlaid"
        self._file.seek(min(entry.offset, self._length))
        try:
            return self._read_tensor(entry, count)
        except _Refused as refusal:
            return refusal.verdict

    def _read_tensor(self, entry: Entry, count: int) -> Verdict:
        self._crc, found_nan = 0, False
        if entry.element == _STRING and entry.size:
            self._read_strings(count, entry.offset + entry.size)
        elif entry.element == _VARIANT and entry.size:
            self._read_variants(count)
        else:
            for chunk in self._chunks(entry.size):
                self._cover(chunk)
                found_nan = found_nan or has_nan(chunk, entry.element, self._order)
        return "checksum" if mask(self._crc) != entry.crc else "nan" if found_nan else "sound"

    def _read_strings(self, count: int, end: int) -> None:
        total = 0
        while count:
            lengths = self._varints(min(count, _CHUNK_BYTES))
            self._cover(_pack_lengths(lengths, self._order))
            count, total = count - len(lengths), total + sum(lengths)
        if self._file.tell() > end:
            raise _Refused("checksum")
        self._compare_checksum()
        for chunk in self._chunks(total):
            self._cover(chunk)

    def _read_variants(self, count: int) -> None:
        for _ in range(count):
            (length,) = self._varints(1)
            self._cover(struct.pack("<Q", length))
            for chunk in self._chunks(length):
                self._cover(chunk)
            self._compare_checksum()

    def _compare_checksum(self) -> None:
        """The next four bytes are the checksum so far, and count towards the next one."""
        stored = self._read(4)
        if struct.unpack(f"{self._order}I", stored) != (mask(self._crc),):
            raise _Refused("checksum")
        self._cover(stored)

    def _varints(self, size: int) -> Sequence[int]:
        """The varints that start in the next `size` bytes. Protobuf decodes them, as a packed field."""
        data = self._read(size)
        if data.isascii():  # Each byte is a whole varint.
            return data
        while data[-1] >= 0x80 and len(data) < size + _LONGEST_VARINT:
            data += self._read(1)
        length = len(data)
        field = bytes([0x0A, length & 0x7F | 0x80, length >> 7 & 0x7F | 0x80, length >> 14])
        if (message := parse_as("Int64List", field + data)) is None:
            raise _Refused("checksum")
        values: list[int] = message.value[:]
        if min(values) < 0:  # No length is 2**63 or more.
            raise _Refused("checksum")
        return values

    def _chunks(self, size: int) -> Iterator[bytes]:
        return (self._read(min(_CHUNK_BYTES, size - done)) for done in range(0, size, _CHUNK_BYTES))

    def _read(self, size: int) -> bytes:
        try:
            data = self._file.read(size)
        except OSError:
            raise _Refused("unopened") from None
        self._budget -= len(data)
        if len(data) < size:
            raise _Refused("short")
        if self._copy:
            self._copy.write(data)
        return data

    def _cover(self, data: bytes) -> None:
        self._crc = extend_crc(self._crc, data)


def _pack_lengths(lengths: Sequence[int], order: str) -> bytes:
    """In a checksum, a length counts as four bytes if it fits in them."""
    if isinstance(lengths, bytes):
        packed = bytearray(4 * len(lengths))
        packed[0 if order == "<" else 3 :: 4] = lengths
        return bytes(packed)
    try:
        return struct.pack(f"{order}{len(lengths)}I", *lengths)
    except struct.error:
        return struct.pack(order + "".join("Q" if each >> 32 else "I" for each in lengths), *lengths)
