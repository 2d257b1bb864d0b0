"""Datasets and iterators. A dataset carries the shapes of the components of its elements."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tfacts.inference.node import Node
from tfacts.inference.tensors import SCALAR, UNKNOWN, Cell, Shape, Tensor, substituted
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.patterns import follow

follow(
    """AnonymousIterator AnonymousIteratorV3 Iterator IteratorFromStringHandle IteratorFromStringHandleV2
    IteratorToStringHandle IteratorV2 ConcatenateDataset DatasetCardinality PaddedBatchDataset PaddedBatchDatasetV2
    CacheDataset CacheDatasetV2 UnbatchDataset WindowDataset ZipDataset""",
    "-> []",
)
follow("AnonymousIteratorV2", "-> [] []")


class _Element(NamedTuple):
    shapes: tuple[Shape, ...]


def lasting(tensor: Tensor) -> Tensor:
    """A dataset may outlive the request that made it, and with it the meaning of each symbol."""
    return substituted(tensor, lambda size: None)


def dataset_of(components: Iterable[Tensor]) -> Tensor:
    shapes = tuple(lasting(each).shape for each in components)
    return Tensor((), cells=frozenset([Cell(_Element(shapes), None)])) if shapes else SCALAR


def element_of(dataset: Tensor) -> Sequence[Tensor]:
    """Its components, or none if they are unknown."""
    names = [cell.name for cell in dataset.cells]
    return list(map(Tensor, names[0].shapes)) if len(names) == 1 and isinstance(names[0], _Element) else ()


@transfer("TensorDataset")
def of_tensors(node: Node) -> Tensor:
    return dataset_of(node.operands)


@transfer("TensorSliceDataset")
def of_slices(node: Node) -> Tensor:
    return dataset_of(Tensor(each.shape[1:]) if each.shape else UNKNOWN for each in node.operands)


@transfer("FixedLengthRecordDatasetV2 RangeDataset TFRecordDataset TFRecordDatasetV2 TextLineDataset")
def of_scalars(node: Node) -> Tensor:
    return dataset_of([SCALAR])


@transfer(
    """ModelDataset OptimizeDataset OptimizeDatasetV2 OptionsDataset PrefetchDataset
    RepeatDataset ShardDataset ShuffleDataset ShuffleDatasetV2 ShuffleDatasetV3 SkipDataset TakeDataset"""
)
def of_the_same_elements(node: Node) -> Tensor:
    return dataset_of(element_of(node[0]))


@transfer("BatchDataset BatchDatasetV2")
def of_batches(node: Node) -> Tensor:
    return dataset_of(UNKNOWN if each.shape is None else Tensor((None, *each.shape)) for each in element_of(node[0]))


@transfer("IteratorGetNext IteratorGetNextSync DatasetToSingleElement")
def next_element(node: Node) -> list[Tensor]:
    """The op checks the element against the shapes that it declares."""
    return list(map(Tensor, node.shapes("output_shapes")))
