"""Ops on the components of ragged tensors. The splits of n rows are a vector of n + 1 offsets."""

from __future__ import annotations

from functools import reduce
from itertools import accumulate

from tfacts.inference.node import Node, NotInferred, known
from tfacts.inference.sizes import Size, add, is_nonnegative, multiply, subtract
from tfacts.inference.tensors import SCALAR, Tensor, vector
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.patterns import as_dimension, follow
from tfacts.ir.attributes import as_array, as_string

follow("RaggedFillEmptyRows", "[n] * <rows> -> [m] [m] [rows] [n]")
follow("RaggedFillEmptyRowsGrad", "[n] -> [n] []")
follow("RaggedCross", "-> [?] [?]")
follow("RaggedTensorToVariantGradient", "* * <...> -> [...]")

_VECTOR = Tensor((None,))


def rows_of_splits(node: Node, index: int) -> Size:
    shape = node[index].shape
    return subtract(shape[0], 1) if shape and len(shape) == 1 and shape[0] != 0 else None


@transfer("RaggedRange")
def ragged_range(node: Node) -> list[Tensor]:
    """A scalar stands for each row. Three scalars give one row."""
    shapes = [node[index].shape for index in range(3)]
    lengths = [node.ranked(index, 1)[0] for index, shape in enumerate(shapes) if shape]
    rows = reduce(node.equal, lengths) if lengths else None if None in shapes else 1
    return [Tensor((add(rows, 1),)), _VECTOR]


@transfer("RaggedGather")
def ragged_gather(node: Node) -> list[Tensor]:
    """The first splits of the result stand for the dimensions of the indices."""
    values, indices, levels = node[-2].shape, node[-1].shape or (), len(node.results) - 1
    splits = [Tensor((add(rows, 1),)) for rows in accumulate(indices, multiply)]
    return [*(splits + [_VECTOR] * levels)[:levels], Tensor((None, *values[1:]) if values else None)]


@transfer("RaggedTensorToSparse")
def ragged_to_sparse(node: Node) -> list[Tensor]:
    count = node.unknown_size("n") if node[-1].element_count is None else node[-1].element_count
    if not (values := node[-1].shape):
        return [Tensor((count, rank := node.unknown_size("rank"))), Tensor((count,)), Tensor((rank,))]
    widths = (node.unknown_size(f"width {level}") for level in range(len(node.operands) - 1))
    sizes = [rows_of_splits(node, 0), *widths, *values[1:]]
    return [Tensor((count, len(sizes))), Tensor((count,)), vector(sizes)]


@transfer("RaggedTensorToTensor")
def ragged_to_dense(node: Node) -> Tensor:
    """A size of -1 asks for as much as the rows need, and a scalar -1 does so for each dimension."""
    partitions = [as_string(each) for each in as_array(node.attribute("row_partition_types"))]
    if not partitions:
        raise NotInferred
    is_counted = partitions[0] == "FIRST_DIM_SIZE"
    rows = as_dimension(node[3]) if is_counted else rows_of_splits(node, 3)
    wanted, values = node[0].sizes if node[0].rank == 1 else None, node[1].shape
    outer = [rows, *[None] * (len(partitions) - is_counted)]
    if wanted is None:
        outer = outer if node[0].rank == 0 else [None] * len(outer)
        return Tensor((*outer, *known(values)[1:]))
    needed = [*outer, *(values[1:] if values else [None] * (len(wanted) - len(outer)))]
    if len(needed) != len(wanted):
        raise NotInferred
    pairs = enumerate(zip(wanted, needed, strict=True))
    return Tensor(
        tuple(
            size if is_nonnegative(size) else own if size == -1 or axis >= len(outer) else None
            for axis, (size, own) in pairs
        )
    )


@transfer("RaggedTensorToVariant")
def ragged_to_variant(node: Node) -> Tensor:
    if not node.flag("batched_input"):
        return SCALAR
    return Tensor((rows_of_splits(node, 0) if len(node.operands) > 1 else (node[0].shape or (None,))[0],))


@transfer("RaggedTensorFromVariant")
def ragged_from_variant(node: Node) -> list[Tensor]:
    levels = len(node.results) - 1
    splits = [Tensor((add(rows, 1),)) for rows in accumulate(node[0].shape or (), multiply)]
    return (splits + [_VECTOR] * levels)[:levels]
