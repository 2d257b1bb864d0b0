"""Ops that take a block of a tensor, or fill one."""

from __future__ import annotations

from tfacts.inference.arithmetic import is_less
from tfacts.inference.indexing import Index, rearranged
from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.sizes import Size, add, is_nonnegative, subtract
from tfacts.inference.strided import axis_slices
from tfacts.inference.tensors import Tensor, of_rank, shape_text, with_elements
from tfacts.inference.transfers import transfer


@transfer("Slice")
def block(node: Node) -> Tensor:
    operand, given = node[0], (node[1].sizes, node[2].sizes)
    rank = len(known(next((each for each in (operand.shape, *given) if each is not None), None)))
    shape, begins, sizes = (known(of_rank(rank)) if each is None else each for each in (operand.shape, *given))
    if not len(begins) == len(sizes) == rank or any(map(_is_outside, shape, begins, sizes)):
        taken = f"a slice of {shape_text(sizes)} at {shape_text(begins)}"
        raise Conflict(f"{taken} does not fit in the shape {shape_text(operand.shape)}")
    result = tuple(map(_block_length, shape, begins, sizes))
    return rearranged(operand, result, lambda index: list(map(add, begins, index)))


def _is_outside(dimension: Size, begin: Size, size: Size) -> bool:
    ends = (begin, size, add(begin, size))
    return bool(is_less(begin, 0) or is_less(size, -1) or any(is_less(dimension, end) for end in ends))


def _block_length(dimension: Size, begin: Size, size: Size) -> Size:
    """A size that may be negative may be the -1 that takes the rest."""
    rest = subtract(dimension, begin)
    return rest if size in (-1, rest) else size if is_nonnegative(size) else None


@transfer("StridedSlice")
def strided_slice(node: Node) -> Tensor:
    operand = node[0]
    if operand.shape is None:
        return with_elements(None, operand.elements)
    shape, slices = operand.shape, axis_slices(node, len(operand.shape))
    sizes = [1 if each.axis is None else shape[each.axis] for each in slices]
    for each, size in zip(slices, sizes, strict=True):
        if each.is_shrunk and (is_less(each.begin, size) == 0 or is_less(add(each.begin, size), 0)):
            raise Conflict(f"axis {each.axis} of the shape {shape_text(shape)} has no index {each.begin}")

    def source(index: Index) -> list[int | None]:
        steps = iter(index)
        taken = [(each, size, 0 if each.is_shrunk else next(steps)) for each, size in zip(slices, sizes, strict=True)]
        return [
            positions[step] if (positions := each.positions(size)) else None
            for each, size, step in taken
            if each.axis is not None
        ]

    result = tuple(each.length(size) for each, size in zip(slices, sizes, strict=True) if not each.is_shrunk)
    return rearranged(operand, result, source)


@transfer("StridedSliceGrad")
def around_slice(node: Node) -> Tensor:
    return Tensor(node.dimensions(0))
