"""Ops that give the shape of a tensor, and ops that compute with shapes and axes."""

from __future__ import annotations

from tfacts.inference.arithmetic import fitted
from tfacts.inference.indexing import spliced
from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.sizes import Size, add
from tfacts.inference.tensors import Tensor, scalar, shape_text, vector
from tfacts.inference.transfers import transfer

_ANY_VECTOR = Tensor((None,))


@transfer("Shape ShapeN")
def shapes(node: Node) -> list[Tensor]:
    return [_ANY_VECTOR if each.shape is None else vector(each.shape) for each in node.operands]


@transfer("Size")
def size(node: Node) -> Tensor:
    return scalar(fitted(node[0].element_count, node.result_type()))


@transfer("Rank")
def rank(node: Node) -> Tensor:
    return scalar(node[0].rank)


@transfer("BroadcastArgs")
def broadcast_shape(node: Node) -> Tensor:
    shape = node.broadcast(node[0].sizes, node[1].sizes)
    return _ANY_VECTOR if shape is None else vector(shape)


@transfer("BroadcastGradientArgs")
def broadcast_axes(node: Node) -> list[Tensor]:
    """For each of two shapes, the axes along which it is stretched. Of equal shapes, there are none."""
    left, right = node[0].sizes, node[1].sizes
    if left is not None and left == right and None not in left:
        return [vector(())] * 2
    if left is None or right is None or node[0].integers is None or node[1].integers is None:
        return [_ANY_VECTOR] * 2
    rank = len(known(node.broadcast(left, right)))
    padded = [(1,) * (rank - len(each)) + each for each in (left, right)]
    if padded[0] == padded[1]:
        return [_ANY_VECTOR] * 2
    return [vector([axis for axis, size in enumerate(each) if size == 1]) for each in padded]


@transfer("InvertPermutation")
def invert_permutation(node: Node) -> Tensor:
    shape, order = node.ranked(0, 1), node[0].integers
    if order is None:
        return Tensor(shape)
    if sorted(order) != list(range(len(order))):
        raise Conflict(f"{shape_text(order)} is not a permutation")
    return vector([order.index(position) for position in range(len(order))])


@transfer("UnravelIndex")
def coordinates(node: Node) -> Tensor:
    return Tensor((node.ranked(1, 1)[0], *node.ranked(0)))


@transfer("DataFormatVecPermute")
def permute_by_layout(node: Node) -> Tensor:
    return Tensor(node[0].shape)


@transfer("ListDiff")
def difference(node: Node) -> list[Tensor]:
    items, removed = node[0].integers, node[1].integers
    if items is None or removed is None:
        return [_ANY_VECTOR] * 2
    kept = [position for position, item in enumerate(items) if item not in removed]
    return [vector([items[position] for position in kept]), vector(kept)]


@transfer("ConcatOffset")
def concat_offsets(node: Node) -> list[Tensor]:
    axis, shapes = node.number(0), [each.sizes for each in node.operands[1:]]
    if axis is None or not shapes or any(each is None or len(each) != len(shapes[0] or ()) for each in shapes):
        return [Tensor(each.shape) for each in node.operands[1:]]
    origin: tuple[Size, ...] = (0,) * len(known(shapes[0]))
    axis = node.axis(axis, len(origin))
    offsets = [origin]
    for shape in shapes[:-1]:
        offsets.append(spliced(origin, axis, add(offsets[-1][axis], known(shape)[axis])))
    return list(map(vector, offsets))
