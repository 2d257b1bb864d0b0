"""Lookup tables. The handle of one carries the shapes of a key and of a value."""

from __future__ import annotations

from typing import NamedTuple

from tfacts.inference.node import Node, NotInferred, known
from tfacts.inference.tensors import Cell, Shape, Tensor
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.patterns import follow

follow("LookupTableSize LookupTableSizeV2", "-> []")


class _Entry(NamedTuple):
    key_rank: int | None
    value: Shape
    is_dense: bool = False


def _handle(node: Node, entry: _Entry) -> Tensor:
    """The first version of each op gives a reference to two strings, the container and the name."""
    is_resource = node.type.endswith("V2") or node.type.startswith("Anonymous")
    return Tensor(() if is_resource else (2,), cells=frozenset([Cell(entry, None)]))


def _entry(handle: Tensor) -> _Entry:
    if len(handle.cells) != 1 or not isinstance(entry := next(iter(handle.cells)).name, _Entry):
        raise NotInferred
    return entry


@transfer("HashTable HashTableV2 AnonymousHashTable MutableHashTable MutableHashTableV2 AnonymousMutableHashTable")
def table_of_scalars(node: Node) -> Tensor:
    return _handle(node, _Entry(0, ()))


@transfer("MutableHashTableOfTensors MutableHashTableOfTensorsV2 AnonymousMutableHashTableOfTensors")
def table_of_vectors(node: Node) -> Tensor:
    return _handle(node, _Entry(0, node.shape("value_shape")))


@transfer("MutableDenseHashTable MutableDenseHashTableV2 AnonymousMutableDenseHashTable")
def dense_table(node: Node) -> Tensor:
    """The first operand is the key that marks an empty bucket."""
    return _handle(node, _Entry(node[0].rank, node.shape("value_shape"), is_dense=True))


@transfer("LookupTableFind LookupTableFindV2")
def find(node: Node) -> Tensor:
    entry, keys = _entry(node[0]), node.ranked(1)
    return Tensor((*keys[: len(keys) - known(entry.key_rank)], *known(entry.value)))


@transfer("LookupTableExport LookupTableExportV2")
def export(node: Node) -> list[Tensor]:
    """A dense table gives its buckets, each as one row."""
    entry, count = _entry(node[0]), node.unknown_size("count")
    return [] if entry.is_dense else [Tensor((count,)), Tensor((count, *known(entry.value)))]
