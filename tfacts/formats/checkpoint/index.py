"""A checkpoint's index: the type and shape of each tensor, and where its bytes lie."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from tfacts.formats.checkpoint import INDEX_FILE
from tfacts.formats.checkpoint.faults import CheckpointFault
from tfacts.formats.checkpoint.slices import ALL, Slice
from tfacts.formats.checkpoint.table import Table
from tfacts.formats.dtypes import DATA_TYPES
from tfacts.formats.folder import open_file
from tfacts.formats.messages import Message, parse_as
from tfacts.ir.types import element_count
from tfacts.support.paths import AnyPath

_VERSION = 1
_MOST_DIMENSIONS = 254
_MOST_COMPARISONS = 200_000  # of wanted slices with stored ones that differ from them, which is quadratic work
# TensorFlow cuts and joins the slices of these types alone.
_JOINABLE = {"f32", "f64", "bf16", "i1", "i4", "ui4", "i8", "ui8", "i16", "i32", "i64", "complex<f32>", "complex<f64>"}
_JOINABLE |= {"!tf_type.qint8", "!tf_type.quint8", "!tf_type.qint32"}


class Entry(NamedTuple):
    """A tensor, or a slice of one. A tensor that has `slices` has no bytes of its own."""

    path: str  # of its data file, from the model's folder
    offset: int
    size: int
    crc: int  # masked
    element: str  # as MLIR spells it
    shape: tuple[int, ...]
    slices: tuple[Slice, ...]


class Record(NamedTuple):
    """What the index holds under one key: for the tensor `name`, or for one of its slices."""

    name: str
    key: bytes
    message: Message
    entry: Entry


class Index:
    """Any method raises `CheckpointFault` if the part of the index that it needs is damaged."""

    def __init__(self, table: Table) -> None:
        stored = table.get(b"")
        header = None if stored is None else parse_as("BundleHeaderProto", stored)
        if header is None:
            raise CheckpointFault("damaged", "it has no valid header")
        version = header.version
        if version.producer < 0 or version.min_consumer > _VERSION or _VERSION in version.bad_consumers:
            raise CheckpointFault("version")
        self.shards: int = header.num_shards
        self.is_big_endian: bool = header.endianness == 1
        self._table = table
        self._comparisons = 0
        self._entries: dict[str, Entry | None] = {}
        self._partitions: dict[str, dict[tuple[tuple[int, int], ...], Slice]] = {}

    def data_file(self, shard: int) -> str:
        return f"variables/variables.data-{shard:05}-of-{self.shards:05}"

    def names(self) -> Iterator[str]:
        """The name of each tensor, in order. The key of a slice starts with a zero byte."""
        return (key.decode("utf-8", "surrogateescape") for key in self._table if key >= b"\x01")

    def get(self, name: str) -> Entry | None:
        if name not in self._entries:
            self._entries[name] = self._entry(_key(name)) if name else None
        return self._entries[name]

    def parts(self, name: str, wanted: Slice | None = None) -> list[Entry]:
        """The entries whose bytes make up a tensor, or a slice that has the tensor's shape as its whole."""
        return [entry for _, entry in self.placed_parts(name, wanted)]

    def placed_parts(self, name: str, wanted: Slice | None) -> list[tuple[Slice, Entry]]:
        """As `parts`, each with the slice that it holds."""
        if (entry := self.get(name)) is None:
            raise KeyError(name)
        if wanted is None and not entry.slices:
            return [(Slice.all_of(entry.shape), entry)]
        wanted = wanted or Slice.all_of(entry.shape)
        stored = self._partition(name, entry)
        if wanted.bounds in stored:
            return [(wanted, self._part(name, entry, stored[wanted.bounds]))]
        self._comparisons += len(stored)
        if self._comparisons > _MOST_COMPARISONS:
            raise CheckpointFault("unsearched")
        overlaps = {each: count for each in stored.values() if (count := wanted.overlap(each))}
        if sum(overlaps.values()) != element_count(wanted.shape):
            raise CheckpointFault("uncovered")
        if overlaps and entry.element not in _JOINABLE:
            raise CheckpointFault("unjoinable")
        return [(each, self._part(name, entry, each)) for each in overlaps]

    def records(self, name: str) -> Iterator[Record]:
        if (whole := self.get(name)) is None:
            raise CheckpointFault("uncovered")
        for key in (_key(name), *(each.key(_key(name)) for each in whole.slices)):
            if entry := self._entry(key):
                yield Record(name, key, parse_as("BundleEntryProto", self._table.get(key) or b""), entry)

    def _partition(self, name: str, entry: Entry) -> dict[tuple[tuple[int, int], ...], Slice]:
        """The stored slices of a tensor, by their bounds."""
        if name not in self._partitions:
            slices = entry.slices or (Slice.all_of(entry.shape),)
            if not all(each.is_valid for each in slices):
                raise CheckpointFault("damaged", "a slice lies outside its tensor")
            if sum(element_count(each.shape) for each in slices) > element_count(entry.shape):
                raise CheckpointFault("damaged", "the slices of a tensor overlap")
            self._partitions[name] = {each.bounds: each for each in slices}
        return self._partitions[name]

    def _part(self, name: str, whole: Entry, slice: Slice) -> Entry:
        part = whole if slice == Slice.all_of(whole.shape) else self._entry(slice.key(_key(name)))
        if part is None:
            raise CheckpointFault("uncovered")
        if part.shape != slice.shape:
            raise CheckpointFault("damaged", "a slice is stored in the wrong shape")
        return part

    def _entry(self, key: bytes) -> Entry | None:
        if (stored := self._table.get(key)) is None:
            return None
        if (entry := parse_as("BundleEntryProto", stored)) is None:
            raise CheckpointFault("damaged", "the entry of a tensor does not parse")
        shape = tuple([dimension.size for dimension in entry.shape.dim])
        if entry.shape.unknown_rank or len(shape) > _MOST_DIMENSIONS or min(shape, default=0) < 0:
            raise CheckpointFault("damaged", "the shape of a tensor is not valid")
        slices = tuple(
            Slice(shape, tuple((each.start, each.length if each.HasField("length") else ALL) for each in slice.extent))
            for slice in entry.slices
        )
        element = DATA_TYPES[entry.dtype].element if entry.dtype in DATA_TYPES else f"type {entry.dtype}"
        return Entry(self.data_file(entry.shard_id), entry.offset, entry.size, entry.crc32c, element, shape, slices)


def read_index(folder: AnyPath) -> Index:
    """The index of the model in this folder. Raises `CheckpointFault` if TensorFlow could not open it."""
    try:
        with open_file(folder, INDEX_FILE) as file:
            return Index(Table(file))
    except OSError as error:
        raise CheckpointFault("unopened", error.strerror or "") from None


def _key(name: str) -> bytes:
    return name.encode("utf-8", "surrogateescape")
