"""Ops that put elements at given indices, or deal them out to several tensors."""

from __future__ import annotations

from tfacts.inference.equations import has_elements
from tfacts.inference.indexing import small
from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.tensors import Element, Shape, Tensor, shape_text, with_elements
from tfacts.inference.transfers import transfer


@transfer("ScatterNd")
def scatter_into_zeros(node: Node) -> Tensor:
    shape = node.dimensions(2)
    _check_updates(node, shape, node[0].shape, node[1].shape)
    return Tensor(shape)


@transfer(
    "ScatterNdNonAliasingAdd TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate"
)
def scatter(node: Node) -> Tensor:
    _check_updates(node, node[0].shape, node[1].shape, node[2].shape)
    return Tensor(node[0].shape)


def _check_updates(node: Node, shape: Shape, positions: Shape, updates: Shape) -> None:
    """The kernels check little if a tensor is empty, and have a rule of their own for a vector of indices."""
    if shape is None or positions is None or len(positions) < 2 or not isinstance(depth := positions[-1], int):
        return
    if has_elements(updates):
        try:
            node.equal_shapes(updates, positions[:-1] + shape[depth:])
        except Conflict:
            given = f"updates of the shape {shape_text(updates)} at indices of the shape {shape_text(positions)}"
            raise Conflict(f"{given} do not fit the shape {shape_text(shape)}") from None


@transfer("InplaceAdd InplaceSub InplaceUpdate")
def update_rows(node: Node) -> Tensor:
    if node[0].elements:
        node.state.overwritten_types.add(node.result_type())
    if shape := node[0].shape:
        node.equal_shapes(node[2].shape, (node.ranked(1, 1)[0], *shape[1:]))
    return Tensor(shape)


@transfer("TensorStridedSliceUpdate _ParallelConcatUpdate")
def update_block(node: Node) -> Tensor:
    return Tensor(node[0].shape)


def _slice_shape(node: Node, data: Shape, positions: Shape) -> Shape:
    """That of the part of the data that each index is for."""
    if data is None or positions is None:
        return None
    try:
        node.equal_shapes(data[: len(positions)], positions)
    except Conflict:
        given = f"the shape {shape_text(data)} of the data"
        raise Conflict(f"{given} does not begin with the shape {shape_text(positions)} of the indices") from None
    return data[len(positions) :]


@transfer("DynamicPartition")
def partition(node: Node) -> list[Tensor]:
    inner, parts = known(_slice_shape(node, node[0].shape, node[1].shape)), node[1].integers
    counts = [None if parts is None else parts.count(part) for part in range(len(node.results))]
    return [with_elements((count, *inner), [node[0].splat]) for count in counts]


@transfer("DynamicStitch ParallelDynamicStitch")
def stitch(node: Node) -> Tensor:
    half = len(node.operands) // 2
    pairs = list(zip(node.operands[:half], node.operands[half:], strict=False))
    inner: Shape = None
    for positions, data in pairs:
        inner = node.equal_shapes(inner, _slice_shape(node, data.shape, positions.shape))
    if any(positions.integers is None for positions, _ in pairs):
        return Tensor((None, *known(inner)))
    rows = [at for positions, _ in pairs for at in known(positions.integers)]
    shape = (max([-1, *rows]) + 1, *known(inner))
    if inner or not small(shape) or node.type != "DynamicStitch" or any(data.listed is None for _, data in pairs):
        return Tensor(shape)
    latest: dict[int, Element] = dict(
        zip(rows, (each for _, data in pairs for each in known(data.listed)), strict=False)
    )
    return with_elements(shape, [latest.get(at) for at in range(max(rows) + 1)])
