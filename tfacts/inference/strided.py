"""Resolves the masks and bounds of a strided slice into what it does to each axis."""

from __future__ import annotations

from typing import NamedTuple

from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.sizes import Size, add, is_nonnegative, subtract

_FAR = 2**31 - 1  # A bound that is so far out is beyond the end of any dimension.


class AxisSlice(NamedTuple):
    """The bounds are as in Python: they may count from the end, and are clamped. A masked one is far out."""

    axis: int | None  # of the operand; None for a new axis of size 1
    begin: Size = -_FAR
    end: Size = _FAR
    stride: Size = 1
    is_shrunk: bool = False  # It takes the one position `begin`, and the result lacks the axis.

    def positions(self, size: Size) -> range | None:
        """Those that it takes of a dimension, if they are known."""
        begin, end, stride = self.begin, self.end, self.stride
        if not (isinstance(size, int) and isinstance(begin, int)):
            return None
        if self.is_shrunk:
            return range(size)[begin : begin + 1 or None]
        if not (isinstance(end, int) and isinstance(stride, int)) or size >= _FAR:
            return None
        return range(size)[begin:end:stride]

    def length(self, size: Size) -> Size:
        """How many positions it takes of a dimension."""
        if self.is_shrunk or self.axis is None:
            return 1
        if (positions := self.positions(size)) is not None:
            return len(positions)
        if isinstance(size, int) and size >= _FAR:
            return None
        if self.stride == -1 and self.begin in (-1, _FAR) and self.end == -_FAR:
            return size
        if self.stride != 1:
            return None
        begin, end = _clamped(self.begin, size), _clamped(self.end, size)
        length = subtract(end, begin)
        return length if begin == 0 or end == size or is_nonnegative(length) else 0 if end == 0 else None

    def is_whole(self, size: Size) -> bool:
        """Whether it takes every position of a dimension, in order."""
        if self.is_shrunk or self.stride != 1:
            return False
        return (self.begin in (0, -_FAR) and self.end == _FAR) or (size is not None and self.length(size) == size)


def _clamped(bound: Size, size: Size) -> Size:
    if bound in (0, size):
        return bound
    if add(size, bound) == 0:
        return 0
    if isinstance(bound, int) and abs(bound) >= _FAR:
        return size if bound > 0 else 0
    if is_nonnegative(bound):
        return (
            bound if is_nonnegative(subtract(size, bound)) else size if is_nonnegative(subtract(bound, size)) else None
        )
    return add(size, bound) if is_nonnegative(subtract(-1, bound)) and is_nonnegative(add(size, bound)) else None


def axis_slices(node: Node, rank: int) -> list[AxisSlice]:
    """One for each axis of the operand and each new axis, in order. Operands 1 to 3 are the bounds and the strides."""
    given = [node[index].sizes for index in (1, 2, 3)]
    count = len(known(next((each for each in given if each is not None), None)))
    begins, ends, strides = ((None,) * count if each is None else each for each in given)
    if not len(begins) == len(ends) == len(strides):
        raise Conflict(f"the slice has {len(begins)} begins, {len(ends)} ends and {len(strides)} strides")
    open_begins, open_ends, ellipses, new_axes, shrunk = (
        {position for position in range(min(count, 32)) if mask >> position & 1}
        for mask in (node.integer(f"{name}_mask") for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis"))
    )
    if (node.integer("ellipsis_mask") % 2**32).bit_count() > 1:
        raise Conflict("the slice has more than one ellipsis")
    indexed = count - len(ellipses | new_axes)
    if indexed > rank:
        raise Conflict(f"the slice indexes {indexed} axes of a tensor of rank {rank}")
    slices: list[AxisSlice] = []
    axes = iter(range(rank))
    for position, (begin, end, stride) in enumerate(zip(begins, ends, strides, strict=True)):
        if position in ellipses:
            slices += [AxisSlice(next(axes)) for _ in range(rank - indexed)]
        elif position in new_axes:
            slices.append(AxisSlice(None))
        elif stride == 0:
            raise Conflict("the slice has a stride of 0")
        elif position in shrunk:
            if isinstance(stride, int) and stride < 0:
                raise Conflict("the slice takes a single index with a negative stride")
            slices.append(AxisSlice(next(axes), begin, is_shrunk=True))
        else:
            far = (_FAR if stride > 0 else -_FAR) if isinstance(stride, int) else None
            begin, end = subtract(0, far) if position in open_begins else begin, far if position in open_ends else end
            slices.append(AxisSlice(next(axes), begin, end, stride))
    return slices + [AxisSlice(axis) for axis in axes]
