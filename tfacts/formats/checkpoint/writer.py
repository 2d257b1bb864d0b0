"""Writes a checkpoint that has some of the tensors of another, a chunk at a time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from tfacts.formats.checkpoint import DATA_FILE, INDEX_FILE
from tfacts.formats.checkpoint.data import damaged_tensor, verify
from tfacts.formats.checkpoint.faults import CheckpointFault
from tfacts.formats.checkpoint.index import Entry, read_index
from tfacts.formats.checkpoint.table import format_table
from tfacts.formats.messages import copy_of, new_message
from tfacts.support.diagnostics import InputError
from tfacts.support.paths import AnyPath


class Excerpt:
    """The tensors keep their keys and their slices, and move into one data file."""

    def __init__(self, folder: AnyPath, names: Iterable[str]) -> None:
        self._folder = folder
        try:
            index = read_index(folder)
            self._records = [record for name in names for record in index.records(name)]
        except CheckpointFault:
            raise InputError(folder / INDEX_FILE, "this can no longer be read; `tfacts check` says why") from None
        self._is_big_endian = index.is_big_endian
        self._entries = sorted({each.entry for each in self._records if not each.entry.slices})

    def sizes(self) -> dict[str, int]:
        """The bytes of each file that `write` makes."""
        spans, end = {}, 0
        for entry in self._entries:
            spans[entry], end = range(end, end + entry.size), end + entry.size
        return {DATA_FILE: end, INDEX_FILE: len(self._index(spans))}

    def write(self, target: Path) -> None:
        """Only bytes that a checksum vouches for are copied, so a link cannot bring in another file."""
        (target / DATA_FILE).parent.mkdir()
        spans, start = {}, 0
        with (target / DATA_FILE).open("xb") as file:
            for entry, verdict in verify(self._folder, self._entries, self._is_big_endian, copy=file):
                if verdict not in ("sound", "nan"):
                    name = next(each.name for each in self._records if each.entry == entry)
                    raise damaged_tensor(self._folder, entry, name)
                spans[entry], start = range(start, file.tell()), file.tell()
        (target / INDEX_FILE).write_bytes(self._index(spans))

    def _index(self, spans: Mapping[Entry, range]) -> bytes:
        header = new_message("BundleHeaderProto")
        header.num_shards, header.endianness, header.version.producer = 1, int(self._is_big_endian), 1
        values = {b"": header.SerializeToString()}
        for _, key, message, entry in self._records:
            moved, span = copy_of(message), spans.get(entry, range(0))
            moved.shard_id, moved.offset, moved.size = 0, span.start, len(span)
            values[key] = moved.SerializeToString()
        return format_table(values)
