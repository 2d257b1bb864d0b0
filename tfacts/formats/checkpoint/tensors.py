"""Reads the tensors of a checkpoint as a restore op would give them. This module imports NumPy, so import it on use."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from itertools import islice

import numpy as np

from tfacts.formats.checkpoint import INDEX_FILE
from tfacts.formats.checkpoint.data import damaged_tensor, verify
from tfacts.formats.checkpoint.faults import CheckpointFault
from tfacts.formats.checkpoint.index import Entry, read_index
from tfacts.formats.checkpoint.slices import Slice, parse_slice
from tfacts.formats.constants import new_tensor
from tfacts.formats.dtypes import element_width
from tfacts.formats.messages import Message
from tfacts.ir.dense import STRING_TYPE
from tfacts.ir.types import element_count
from tfacts.support.diagnostics import InputError
from tfacts.support.paths import AnyPath

_VARINT = re.compile(rb"[\x80-\xff]*[\0-\x7f]")
_CHECKSUM_BYTES = 4


def read_tensors(folder: AnyPath, wanted: Sequence[tuple[str, str]]) -> Iterator[Message]:
    """A TensorProto for each key and slice, which the index must list as numbers or strings. Each file is read once."""
    try:
        index = read_index(folder)
        located = [(key, index.get(key), parse_slice(slice)) for key, slice in wanted]
        parts = [index.placed_parts(key, slice) for key, _, slice in located]
    except (CheckpointFault, KeyError):
        raise InputError(folder / INDEX_FILE, "this can no longer be read; `tfacts check` says why") from None
    keys = {entry: key for (key, _), placed in zip(wanted, parts, strict=True) for _, entry in placed}
    data = _read_entries(folder, keys, index.is_big_endian)
    for (key, whole, slice), placed in zip(located, parts, strict=True):
        assert whole is not None
        for _, entry in placed:
            if entry.element != whole.element:
                raise damaged_tensor(folder, entry, key)
        yield _tensor(whole.element, slice or Slice.all_of(whole.shape), placed, data)


def _read_entries(folder: AnyPath, keys: Mapping[Entry, str], is_big_endian: bool) -> dict[Entry, bytes]:
    """Numbers come in little-endian order."""
    data, buffer = {}, BytesIO()
    for entry, verdict in verify(folder, keys, is_big_endian, copy=buffer):
        if verdict not in ("sound", "nan"):
            raise damaged_tensor(folder, entry, keys[entry])
        data[entry] = buffer.getvalue()
        buffer.seek(buffer.truncate(0))
        if is_big_endian and (width := element_width(entry.element)):
            words = np.frombuffer(data[entry], f"u{width // 2 if 'complex' in entry.element else width}")
            data[entry] = words.byteswap().tobytes()
    return data


def _tensor(element: str, wanted: Slice, parts: Sequence[tuple[Slice, Entry]], data: Mapping[Entry, bytes]) -> Message:
    if [place.bounds for place, _ in parts] == [wanted.bounds]:
        stored = data[parts[0][1]]
        content = _strings(stored, element_count(wanted.shape)) if element == STRING_TYPE else stored
        return new_tensor(element, wanted.shape, content)
    joined = np.zeros(wanted.shape, f"V{element_width(element) or 1}")
    for place, entry in parts:
        part = np.frombuffer(data[entry], joined.dtype).reshape(entry.shape)
        joined[_window(wanted, place)] = part[_window(place, wanted)]
    return new_tensor(element, wanted.shape, joined.tobytes())


def _window(of: Slice, other: Slice) -> tuple[slice, ...]:
    """Where in the one slice its overlap with the other lies."""
    pairs = zip(of.bounds, other.bounds, strict=True)
    return tuple(slice(max(start, low) - start, min(stop, high) - start) for (start, stop), (low, high) in pairs)


def _strings(data: bytes, count: int) -> Iterator[bytes]:
    """The data has each length as a varint, a checksum of those, and then the texts."""
    start = sum(len(match[0]) for match in islice(_VARINT.finditer(data), count)) + _CHECKSUM_BYTES
    for match in islice(_VARINT.finditer(data), count):
        stop = start + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(match[0]))
        yield data[start:stop]
        start = stop
