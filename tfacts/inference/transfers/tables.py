"""Lookup tables. The handle of one carries the shapes of a key and of a value."""

from __future__ import annotations

from typing import NamedTuple

from tfacts.inference.node import Node, known
from tfacts.inference.tensors import Shape, Tensor
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.handles import contents_of, handle_to
from tfacts.inference.transfers.patterns import follow

follow("LookupTableSize LookupTableSizeV2", "-> []")


class _Entry(NamedTuple):
    key_rank: int | None
    value: Shape
    is_dense: bool = False


@transfer("HashTable HashTableV2 AnonymousHashTable MutableHashTable MutableHashTableV2 AnonymousMutableHashTable")
def table_of_scalars(node: Node) -> Tensor:
    return handle_to(node, _Entry(0, ()))


@transfer("MutableHashTableOfTensors MutableHashTableOfTensorsV2 AnonymousMutableHashTableOfTensors")
def table_of_vectors(node: Node) -> Tensor:
    return handle_to(node, _Entry(0, node.shape("value_shape")))


@transfer("MutableDenseHashTable MutableDenseHashTableV2 AnonymousMutableDenseHashTable")
def dense_table(node: Node) -> Tensor:
    """The first operand is the key that marks an empty bucket."""
    return handle_to(node, _Entry(node[0].rank, node.shape("value_shape"), is_dense=True))


@transfer("LookupTableFind LookupTableFindV2")
def find(node: Node) -> Tensor:
    entry, keys = contents_of(node[0], _Entry), node.ranked(1)
    return Tensor((*keys[: len(keys) - known(entry.key_rank)], *known(entry.value)))


@transfer("LookupTableExport LookupTableExportV2")
def export(node: Node) -> list[Tensor]:
    """A dense table gives its buckets, each as one row."""
    entry, count = contents_of(node[0], _Entry), node.unknown_size("count")
    return [] if entry.is_dense else [Tensor((count,)), Tensor((count, *known(entry.value)))]
