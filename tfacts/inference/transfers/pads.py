"""Ops that repeat, pad, reverse or rotate a tensor along its axes."""

from __future__ import annotations

from tfacts.inference.arithmetic import fitted, floor_remainder, is_less
from tfacts.inference.equations import has_elements
from tfacts.inference.indexing import Index, common_splat, element_at, rearranged, small, stretched, tabulated
from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.sizes import Size, add, multiply, subtract, total
from tfacts.inference.tensors import Element, Tensor, of_rank, scalar, shape_text, with_elements
from tfacts.inference.transfers import transfer


@transfer("Tile")
def tile(node: Node) -> Tensor:
    operand, multiples = node[0], node[1].sizes
    if multiples is None:
        return with_elements(of_rank(operand.rank), [operand.splat])
    shape = node.ranked(0, len(multiples))
    if any(is_less(each, 0) for each in multiples):
        raise Conflict(f"the multiples {shape_text(multiples)} must not be negative")
    result = tuple(map(multiply, shape, multiples))
    return rearranged(operand, result, lambda index: list(map(floor_remainder, index, shape)))


@transfer("BroadcastTo")
def broadcast_to(node: Node) -> Tensor:
    shape, wanted = node[0].shape or (), node.dimensions(1)
    if wanted is None:
        return with_elements(None, [node[0].splat])
    added = len(wanted) - len(shape)
    try:
        if added < 0:
            raise Conflict
        result = (*wanted[:added], *(node.stretch(*pair) for pair in zip(shape, wanted[added:], strict=True)))
    except Conflict:
        raise Conflict(f"the shape {shape_text(shape)} cannot be broadcast to {shape_text(wanted)}") from None
    return stretched(node[0], result)


def paddings(node: Node, index: int, rank: int) -> list[tuple[Size, Size]]:
    """What an operand puts before and after each of so many axes."""
    node.equal_shapes(node[index].shape, (rank, 2))
    amounts = Tensor((rank, 2), node[index].elements).sizes or (None,) * (2 * rank)
    if any(is_less(each, 0) for each in amounts):
        raise Conflict(f"the amounts {shape_text(amounts)} to pad or crop by must not be negative")
    return list(zip(amounts[::2], amounts[1::2], strict=True))


def _padded_axes(node: Node) -> tuple[tuple[Size, ...], list[tuple[Size, Size]]]:
    rank = node.ranked(1, 2)[0] if node[0].shape is None else node[0].rank
    shape = node.ranked(0, known(rank if isinstance(rank, int) else None))
    return shape, paddings(node, 1, len(shape))


@transfer("Pad PadV2")
def pad(node: Node) -> Tensor:
    shape, amounts = _padded_axes(node)
    result = tuple(total((size, *around)) for size, around in zip(shape, amounts, strict=True))
    if not node[0].elements and not small(result):
        return Tensor(result)
    filler = node[2].splat if node.type == "PadV2" else fitted(0, node.result_type())

    def element(index: Index) -> Element:
        source = [subtract(at, before) for at, (before, _) in zip(index, amounts, strict=True)]
        is_added = any(is_less(at, 0) or is_less(at, size) == 0 for at, size in zip(source, shape, strict=True))
        return filler if is_added else element_at(node[0], source)

    return tabulated(result, element) if small(result) else Tensor(result, common_splat([node[0], scalar(filler)]))


@transfer("MirrorPad")
def mirror_pad(node: Node) -> Tensor:
    shape, amounts = _padded_axes(node)
    edge = int(node.string("mode") == "REFLECT")  # This mode does not repeat the element at the edge.
    for axis, (size, around) in enumerate(zip(shape, amounts, strict=True)):
        if any(is_less(size, add(each, edge)) for each in around):
            raise Conflict(f"axis {axis} of the shape {shape_text(shape)} is too short to mirror {shape_text(around)}")
    result = tuple(total((size, *around)) for size, around in zip(shape, amounts, strict=True))
    return with_elements(result, [node[0].splat])


@transfer("MirrorPadGrad")
def unpad(node: Node) -> Tensor:
    shape, amounts = _padded_axes(node)
    result = tuple(subtract(size, total(around)) for size, around in zip(shape, amounts, strict=True))
    if any(is_less(size, 0) for size in result):
        raise Conflict(f"the shape {shape_text(shape)} is smaller than its padding")
    return Tensor(result)


@transfer("ReverseV2 Reverse")
def reverse(node: Node) -> Tensor:
    shape, given = node[0].shape, node[1].integers
    if not shape or given is None or not has_elements(shape):
        return with_elements(shape, [node[0].splat])
    if node.type == "Reverse":
        given = tuple(axis for axis, is_reversed in enumerate(given) if is_reversed)
    axes = {node.axis(axis, len(shape)) for axis in given}
    if len(axes) < len(given):
        raise Conflict(f"the axes {shape_text(given)} name one axis twice")

    def source(index: Index) -> list[Size]:
        return [subtract(shape[axis], at + 1) if axis in axes else at for axis, at in enumerate(index)]

    return rearranged(node[0], shape, source)


@transfer("ReverseSequence")
def reverse_prefixes(node: Node) -> Tensor:
    if (shape := node[0].shape) is not None:
        node.axis(node.integer("seq_dim"), len(shape))
        rows = shape[node.axis(node.integer("batch_dim"), len(shape))]
        node.equal(rows, node.ranked(1, 1)[0], "the numbers of sequences and of lengths")
    return with_elements(shape, [node[0].splat])


@transfer("Roll")
def roll(node: Node) -> Tensor:
    shape, shifts, axes = node[0].shape, node[1].sizes, node[2].integers
    if shape is None or shifts is None or axes is None:
        return with_elements(shape, [node[0].splat])
    node.equal(len(shifts), len(axes), "the numbers of shifts and of axes")
    moved: list[Size] = [0] * len(shape)
    for given, shift in zip(axes, shifts, strict=True):
        axis = node.axis(given, len(shape))
        moved[axis] = add(moved[axis], shift)
    return rearranged(node[0], shape, lambda index: list(map(floor_remainder, map(subtract, index, moved), shape)))
