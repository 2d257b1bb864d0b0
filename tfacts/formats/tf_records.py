"""Reads a TFRecord file: each record is a length and the data, and each of those is followed by its masked CRC."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

from tfacts.formats.checksums import extend_crc, mask, masked_crc

MOST_RECORD_BYTES = 256 << 20  # A longer record is verified, but not held in memory.
_HEADER = struct.Struct("<QI")
_FOOTER_BYTES = 4
_CHUNK_BYTES = 1 << 20


class BadRecord(Exception):
    """The next record has a wrong checksum of its `length` or its `data`, or is `truncated`."""

    def __init__(self, kind: str) -> None:
        super().__init__(kind)
        self.kind = kind


def read_records(file: BinaryIO) -> Iterator[bytes | None]:
    """The data of each record, or None if it is too long. TensorFlow ignores a last header that is cut short."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    while len(header := file.read(_HEADER.size)) == _HEADER.size:
        length, length_crc = _HEADER.unpack(header)
        if masked_crc(header[:8]) != length_crc:
            raise BadRecord("length")
        if file.tell() + length + _FOOTER_BYTES > size:
            raise BadRecord("truncated")
        data = file.read(length) if length <= MOST_RECORD_BYTES else None
        crc = _skip(file, length) if data is None else masked_crc(data)
        if crc != int.from_bytes(file.read(_FOOTER_BYTES), "little"):
            raise BadRecord("data")
        yield data


def _skip(file: BinaryIO, length: int) -> int:
    """Read past some bytes, and return their masked CRC."""
    crc = 0
    for start in range(0, length, _CHUNK_BYTES):
        crc = extend_crc(crc, file.read(min(_CHUNK_BYTES, length - start)))
    return mask(crc)
