"""Writes small checkpoints, sound or not, without TensorFlow and without the reader's code."""

import struct
from typing import NamedTuple

import cramjam
import google_crc32c

INDEX_FILE = "variables/variables.index"
# The number of each `DataType`, and its code for `struct`. A bfloat16 is given as its bits.
TYPES = {
    "FLOAT": (1, "f"),
    "DOUBLE": (2, "d"),
    "INT32": (3, "i"),
    "STRING": (7, ""),
    "INT64": (9, "q"),
    "BFLOAT16": (14, "H"),
    "HALF": (19, "e"),
    "VARIANT": (21, ""),
}


class Tensor(NamedTuple):
    values: list  # flat; bytes for strings and variants
    shape: tuple | None = None  # None for a vector
    dtype: str = "FLOAT"
    shard: int = 0


class Partitioned(NamedTuple):
    shape: tuple
    slices: dict  # tensors, by their start and length in each dimension; a length of -1 means all


def scalar(value=1.0, dtype="FLOAT", shard=0):
    return Tensor([value], (), dtype, shard)


def data_file(shard=0, shards=1):
    return f"variables/variables.data-{shard:05}-of-{shards:05}"


def checkpoint(tensors, shards=1, order="<", **layout):
    """The files of a checkpoint, by their paths in the model's folder. `layout` is for `table`."""
    entries, files = bundle(tensors, shards, order)
    return {INDEX_FILE: table(entries, **layout), **files}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def bundle(tensors, shards=1, order="<"):
    """The entries of the index, and the data files."""
    entries, data = {b"": header(shards, order)}, [bytearray() for _ in range(shards)]

    def store(key, tensor):
        content, crc = _encode(tensor, order)
        shape = (len(tensor.values),) if tensor.shape is None else tensor.shape
        entries[key] = entry(tensor.dtype, shape, tensor.shard, len(data[tensor.shard]), len(content), crc)
        data[tensor.shard] += content

    for name, tensor in tensors.items():
        key = name.encode("utf-8", "surrogateescape")
        if isinstance(tensor, Tensor):
            store(key, tensor)
            continue
        for extents, part in tensor.slices.items():
            store(_slice_key(key, extents), part)
        entries[key] = entry(part.dtype, tensor.shape, slices=tensor.slices)
    return entries, {data_file(shard, shards): bytes(content) for shard, content in enumerate(data)}


def header(shards=1, order="<", min_consumer=0):
    return _number(1, shards) + _number(2, order == ">") + _message(3, _number(1, 1) + _number(2, min_consumer))


def entry(dtype, shape, shard=0, offset=0, size=0, crc=0, slices=()):
    fields = _number(1, TYPES[dtype][0]) + _message(2, b"".join(_message(2, _number(1, each)) for each in shape))
    fields += _number(3, shard) + _number(4, offset) + _number(5, size)
    fields += b"" if slices else b"\x35" + _mask(crc)
    for extents in slices:
        spans = (b"" if length < 0 else _number(1, start) + b"\x10" + varint(length) for start, length in extents)
        fields += _message(7, b"".join(_message(1, span) for span in spans))
    return fields


def table(entries, per_block=1000, compress=False):
    items = sorted(entries.items())
    groups = (items[start : start + per_block] for start in range(0, len(items), per_block))
    return table_of_blocks([(group[-1][0], block(group)) for group in groups], snappy if compress else None)


def table_of_blocks(blocks, compress=None):
    """`blocks` has the last key and the contents of each. `compress` is a function."""
    file = bytearray()

    def add(contents):
        stored = compress(contents) + b"\1" if compress else contents + b"\0"
        handle = varint(len(file)) + varint(len(stored) - 1)
        file.extend(stored + checksum(stored))
        return handle

    handles = [(key, add(contents)) for key, contents in blocks]
    footer = add(block([])) + add(block(handles))
    return bytes(file) + footer.ljust(40, b"\0") + bytes.fromhex("57fb808b247547db")


def block(items):
    contents, restarts, previous = bytearray(), [0], b""
    for index, (key, value) in enumerate(items):
        if index and index % 16 == 0:
            restarts.append(len(contents))
            previous = b""
        shared = next(
            (n for n, pair in enumerate(zip(key, previous, strict=False)) if pair[0] != pair[1]), len(previous)
        )
        contents += varint(shared) + varint(len(key) - shared) + varint(len(value)) + key[shared:] + value
        previous = key
    return bytes(contents) + struct.pack(f"<{len(restarts) + 1}I", *restarts, len(restarts))


def snappy(data):
    return bytes(cramjam.snappy.compress_raw(data))


def checksum(data):
    return _mask(google_crc32c.value(data))


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def _mask(crc):
    return struct.pack("<I", (((crc >> 15) | (crc << 17)) + 0xA282EAD8) % 2**32)


def _number(field, value):
    return varint(field << 3) + varint(value) if value else b""


def _message(field, content):
    return varint(field << 3 | 2) + varint(len(content)) + content


def _encode(tensor, order):
    """The bytes of the tensor, and their CRC."""
    values = tensor.values
    if tensor.dtype == "STRING":
        lengths = struct.pack(f"{order}{len(values)}I", *map(len, values))
        rest = checksum(lengths)[:: 1 if order == "<" else -1] + b"".join(values)
        return b"".join(varint(len(each)) for each in values) + rest, google_crc32c.value(lengths + rest)
    if tensor.dtype == "VARIANT":
        content = covered = b""
        for value in values:
            covered += struct.pack("<Q", len(value)) + value
            content += varint(len(value)) + value + checksum(covered)
            covered += checksum(covered)
        return content, google_crc32c.value(covered)
    content = struct.pack(f"{order}{len(values)}{TYPES[tensor.dtype][1]}", *values)
    return content, google_crc32c.value(content)


def _slice_key(key, extents):
    name = b"".join({0: b"\0\xff", 255: b"\xff\0"}.get(byte, bytes([byte])) for byte in key)
    return b"\0" + name + bytes([0, 1, 1, len(extents)]) + b"".join(_signed(n) for extent in extents for n in extent)


def _signed(number):
    size = next(size for size in range(1, 11) if -(1 << 7 * size - 1) <= number < 1 << 7 * size - 1)
    return (number % (1 << 8 * size) ^ ((1 << size) - 1 << 7 * size)).to_bytes(size)
