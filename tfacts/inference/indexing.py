"""Reads and builds the elements of small tensors by their indices."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import prod
from typing import TypeAlias, TypeVar

from tfacts.inference.tensors import MOST_ELEMENTS, Element, Shape, Tensor, with_elements

Index: TypeAlias = tuple[int, ...]
T = TypeVar("T")


def small(shape: Shape) -> Index | None:
    """The shape, if a tensor of it has some elements, and few enough to list."""
    sizes = tuple(size for size in shape or () if isinstance(size, int) and size > 0)
    return sizes if shape is not None and len(sizes) == len(shape) and prod(sizes) <= MOST_ELEMENTS else None


def indices(sizes: Index) -> Iterator[Index]:
    return product(*map(range, sizes))


def element_at(tensor: Tensor, index: Sequence[Element]) -> Element:
    """It is unknown if the index is, or if it is out of range."""
    if len(tensor.elements) < 2:
        return tensor.splat
    if tensor.shape is None or len(index) != len(tensor.shape):
        return None
    offset = 0
    for position, size in zip(index, tensor.shape, strict=True):
        if not (isinstance(position, int) and isinstance(size, int) and 0 <= position < size):
            return None
        offset = offset * size + position
    return tensor.elements[offset]


def tabulated(shape: Shape, element: Callable[[Index], Element]) -> Tensor:
    sizes = small(shape)
    return Tensor(shape) if sizes is None else with_elements(shape, [element(index) for index in indices(sizes)])


def rearranged(tensor: Tensor, shape: Shape, source: Callable[[Index], Sequence[Element]]) -> Tensor:
    """A tensor that has, at each index, the element of `tensor` at the `source` of that index."""
    if len(tensor.elements) < 2:
        return Tensor(shape, tensor.elements)
    return tabulated(shape, lambda index: element_at(tensor, source(index)))


def stretched(tensor: Tensor, shape: Shape) -> Tensor:
    """The tensor, broadcast to a shape."""
    own = tensor.shape or ()

    def source(index: Index) -> Index:
        return tuple(0 if size == 1 else at for size, at in zip(own[::-1], index[::-1], strict=False))[::-1]

    return Tensor(shape, tensor.elements) if own == shape else rearranged(tensor, shape, source)


def mapped(shape: Shape, function: Callable[..., Element], *operands: Tensor) -> Tensor:
    """A function of the corresponding elements of operands that are broadcast to a shape."""
    columns = [stretched(each, shape).elements or (None,) for each in operands]
    count = max(map(len, columns))
    return with_elements(shape, list(map(function, *(each * (count // len(each)) for each in columns))))


def common_splat(tensors: Sequence[Tensor]) -> tuple[Element, ...]:
    """The elements of a tensor that is made of the elements of these, in any order and number."""
    splats = {each.splat for each in tensors if each.element_count != 0}
    return tuple(splats) if len(splats) == 1 and None not in splats else ()


def spliced(items: tuple[T, ...], position: int, *new: T, dropping: int = 1) -> tuple[T, ...]:
    """A shape or an index, with new entries in place of those at a position."""
    return (*items[:position], *new, *items[position + dropping :])
