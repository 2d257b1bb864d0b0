"""Ops that join tensors along an axis, or split one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from math import prod

from tfacts.inference.indexing import common_splat, rearranged, small, spliced
from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.sizes import Size, add, divide_exactly, is_nonnegative, subtract, total
from tfacts.inference.tensors import Element, Tensor, of_rank, shape_text, with_elements
from tfacts.inference.transfers import transfer


@transfer("Pack")
def pack(node: Node) -> Tensor:
    shape = reduce(node.equal_shapes, (each.shape for each in node.operands), node[0].shape)
    if shape is None:
        return Tensor(None, common_splat(node.operands))
    axis = node.axis(node.integer("axis"), len(shape) + 1)
    parts = [Tensor(shape, each.elements) for each in node.operands]
    return _joined(parts, spliced(shape, axis, len(parts), dropping=0), axis)


@transfer("ConcatV2 Concat")
def concatenate(node: Node) -> Tensor:
    parts, given = (
        (node.operands[1:], node.number(0)) if node.type == "Concat" else (node.operands[:-1], node.number(-1))
    )
    shapes = [each.shape for each in parts if each.shape is not None]
    if not any(shapes):  # Some releases join scalars into a vector.
        return Tensor(None, common_splat(parts))
    if given is None:
        return Tensor(of_rank(len(shapes[0])), common_splat(parts))
    axis = node.axis(given, len(shapes[0]))
    others = spliced(shapes[0], axis, None)
    for shape in shapes[1:]:
        try:
            others = known(node.equal_shapes(others, spliced(shape, axis, None) if len(shape) > axis else ()))
        except Conflict:
            both = f"{shape_text(shapes[0] if len(shapes) == 2 else others)} and {shape_text(shape)}"
            raise Conflict(f"the shapes {both} cannot be concatenated along axis {axis}") from None
    lengths = [None if each.shape is None else each.shape[axis] for each in parts]
    parts = [Tensor(spliced(others, axis, length), each.elements) for each, length in zip(parts, lengths, strict=True)]
    return _joined(parts, spliced(others, axis, total(lengths)), axis)


def _joined(parts: Sequence[Tensor], shape: tuple[Size, ...], axis: int) -> Tensor:
    sizes = small(shape)
    if sizes is None or not any(each.elements for each in parts):
        return Tensor(shape, common_splat(parts))
    rows = prod(sizes[:axis])
    elements: list[Element] = []
    for row in range(rows):
        for listed in (known(each.listed) for each in parts):
            elements += listed[row * len(listed) // rows : (row + 1) * len(listed) // rows]
    return with_elements(shape, elements)


@transfer("Unpack")
def unpack(node: Node) -> list[Tensor]:
    shape, count = node.ranked(0), len(node.results)
    axis = node.axis(node.integer("axis"), len(shape))
    node.equal(shape[axis], count, f"the size of axis {axis} and the number of results")

    def part(position: int) -> Tensor:
        return rearranged(node[0], spliced(shape, axis), lambda index: spliced(index, axis, position, dropping=0))

    return list(map(part, range(count)))


@transfer("Split")
def split_evenly(node: Node) -> list[Tensor]:
    shape, given, count = node.ranked(1), node.number(0), len(node.results)
    if given is None or not count:
        return [Tensor(shape if count == 1 else of_rank(len(shape)))] * count
    axis = node.axis(given, len(shape))
    if isinstance(size := shape[axis], int) and size % count:
        raise Conflict(f"axis {axis} of the shape {shape_text(shape)} cannot be split into {count} equal parts")
    return _parts(node[1], axis, [divide_exactly(size, count)] * count)


@transfer("SplitV")
def split(node: Node) -> list[Tensor]:
    shape, given, count = node.ranked(0), node.number(2), len(node.results)
    if given is None:
        return [Tensor(shape if count == 1 else of_rank(len(shape)))] * count
    axis, wanted = node.axis(given, len(shape)), node[1].sizes or (None,) * count
    node.equal(len(wanted), count, "the numbers of sizes and of results")
    # Unless one size is -1, any that may be negative may be the one that takes the rest.
    doubtful = {at for at, size in enumerate(wanted) if size == -1} or {
        at for at, size in enumerate(wanted) if not is_nonnegative(size)
    }
    lengths = tuple(None if at in doubtful else size for at, size in enumerate(wanted))
    if not doubtful:
        node.equal(shape[axis], total(lengths), f"the size of axis {axis} and the sum of the parts")
    elif len(doubtful) == 1:
        (rest,) = doubtful
        lengths = spliced(lengths, rest, subtract(shape[axis], total(spliced(lengths, rest))))
    if any(isinstance(size, int) and size < 0 for size in lengths):
        raise Conflict(f"axis {axis} of the shape {shape_text(shape)} cannot be split into {shape_text(wanted)}")
    return _parts(node[0], axis, lengths)


def _parts(whole: Tensor, axis: int, lengths: Sequence[Size]) -> list[Tensor]:
    def part(start: Size, length: Size) -> Tensor:
        shape = spliced(known(whole.shape), axis, length)
        return rearranged(whole, shape, lambda index: (*index[:axis], add(start, index[axis]), *index[axis + 1 :]))

    parts = []
    start: Size = 0
    for length in lengths:
        parts.append(part(start, length))
        start = add(start, length)
    return parts
