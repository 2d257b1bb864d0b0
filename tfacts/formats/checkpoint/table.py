"""The sorted table of keys and values that an index is stored as. The format is LevelDB's."""

from __future__ import annotations

import os
import struct
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import BinaryIO

from tfacts.formats.checkpoint.faults import CheckpointFault
from tfacts.formats.checksums import masked_crc
from tfacts.formats.varints import format_varint

_FOOTER_BYTES = 48
_MAGIC = bytes.fromhex("57fb808b247547db")
_TRAILER_BYTES = 5  # the type of a block, and its checksum
_PLAIN, _SNAPPY = 0, 1
# Snappy cannot expand more than this. Nor can shared prefixes, since a writer spells out every 16th key.
_MOST_EXPANSION = 32
_BLOCK_ENTRIES = 1024


class Table:
    """As in TensorFlow, a damaged block spoils only the keys that lie in it."""

    def __init__(self, file: BinaryIO) -> None:
        length = file.seek(0, os.SEEK_END)
        if length < _FOOTER_BYTES:
            raise CheckpointFault("short")
        file.seek(length - _FOOTER_BYTES)
        footer = file.read(_FOOTER_BYTES)
        if not footer.endswith(_MAGIC):
            raise CheckpointFault("ending")
        _, _, second = _handle(footer, 0)
        offset, size, _ = _handle(footer, second)
        handles = _read_block(file, offset, size, range(length))
        self._last_keys = list(handles)
        self._blocks: list[dict[bytes, bytes] | str] = []  # A text says how the block is damaged.
        start = 0
        for handle in handles.values():
            offset, size, _ = _handle(handle, 0)
            try:
                self._blocks.append(_read_block(file, offset, size, range(start, length)))
            except CheckpointFault as fault:
                self._blocks.append(fault.detail)
            start = max(start, offset + size)  # Blocks may not overlap, so no byte is read twice.

    def get(self, key: bytes) -> bytes | None:
        number = bisect_left(self._last_keys, key)
        return self._block(number).get(key) if number < len(self._blocks) else None

    def __iter__(self) -> Iterator[bytes]:
        return (key for number in range(len(self._blocks)) for key in self._block(number))

    def _block(self, number: int) -> dict[bytes, bytes]:
        block = self._blocks[number]
        if isinstance(block, str):
            raise CheckpointFault("damaged", block)
        return block


def format_table(values: Mapping[bytes, bytes]) -> bytes:
    file = bytearray()

    def add_block(entries: Sequence[tuple[bytes, bytes]]) -> bytes:
        stored = _format_block(entries) + bytes([_PLAIN])
        handle = format_varint(len(file)) + format_varint(len(stored) - 1)
        file.extend(stored + masked_crc(stored).to_bytes(4, "little"))
        return handle

    entries = sorted(values.items())
    blocks = (entries[start : start + _BLOCK_ENTRIES] for start in range(0, len(entries), _BLOCK_ENTRIES))
    handles = [(block[-1][0], add_block(block)) for block in blocks]
    footer = add_block([]) + add_block(handles)
    return bytes(file) + footer.ljust(_FOOTER_BYTES - len(_MAGIC), b"\0") + _MAGIC


def _format_block(entries: Sequence[tuple[bytes, bytes]]) -> bytes:
    """Every entry spells out its key, and is a restart."""
    spelled = [b"\0" + format_varint(len(key)) + format_varint(len(value)) + key + value for key, value in entries]
    restarts = list(accumulate(map(len, spelled[:-1]), initial=0))
    return b"".join(spelled) + struct.pack(f"<{len(restarts) + 1}I", *restarts, len(restarts))


def _read_block(file: BinaryIO, offset: int, size: int, room: range) -> dict[bytes, bytes]:
    try:
        if offset < room.start or offset + size + _TRAILER_BYTES > room.stop:
            raise CheckpointFault("damaged", "is out of place")
        file.seek(offset)
        stored = file.read(size + 1)
        if masked_crc(stored) != int.from_bytes(file.read(4), "little"):
            raise CheckpointFault("damaged", "does not match its checksum")
        return _entries(_decompress(stored[:-1], stored[-1]))
    except CheckpointFault as fault:
        raise CheckpointFault("damaged", f"the block at byte {offset:,} {fault.detail}") from None


def _decompress(stored: bytes, compression: int) -> bytes:
    if compression == _PLAIN:
        return stored
    from cramjam import DecompressionError, snappy

    if compression == _SNAPPY and _varint(stored, 0)[0] <= _MOST_EXPANSION * len(stored):
        try:
            return bytes(snappy.decompress_raw(stored))
        except DecompressionError:
            pass
    raise CheckpointFault("damaged", "cannot be decompressed")


def _entries(block: bytes) -> dict[bytes, bytes]:
    restarts = int.from_bytes(block[-4:], "little")
    end, key_budget = len(block) - 4 * (restarts + 1), _MOST_EXPANSION * len(block)
    entries: dict[bytes, bytes] = {}
    position, previous, whole_keys = 0, b"", {0}
    while position < end:
        if block[position] == 0:
            whole_keys.add(position)
        shared, position = _varint(block, position)
        added, position = _varint(block, position)
        value_size, position = _varint(block, position)
        key = previous[:shared] + block[position : position + added]
        position += added + value_size
        key_budget -= len(key)
        if shared > len(previous) or key_budget < 0 or (entries and key <= previous):
            raise CheckpointFault("damaged", "has malformed keys")
        entries[key], previous = block[position - value_size : position], key
    # TensorFlow starts each search at a restart, which must be an entry that spells out its key.
    if position != end or not restarts or not whole_keys.issuperset(struct.unpack_from(f"<{restarts}I", block, end)):
        raise CheckpointFault("damaged", "has malformed entries")
    return entries


def _handle(data: bytes, position: int) -> tuple[int, int, int]:
    """The offset and size of a block, and the position behind them."""
    try:
        offset, position = _varint(data, position)
        return offset, *_varint(data, position)
    except CheckpointFault:
        raise CheckpointFault("damaged", "the address of a block is malformed") from None


def _varint(data: bytes, position: int) -> tuple[int, int]:
    """The number, and the position behind it."""
    number = 0
    for count, byte in enumerate(data[position : position + 10]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, position + count + 1
    raise CheckpointFault("damaged", "has a malformed number")
