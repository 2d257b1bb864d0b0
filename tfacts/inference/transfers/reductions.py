"""Ops that combine the elements along some axes."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import reduce

from tfacts.inference import arithmetic
from tfacts.inference.arithmetic import INTEGER_RANGES, fitted, is_less
from tfacts.inference.indexing import Index, element_at, indices, small, spliced, tabulated
from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.sizes import Size, product
from tfacts.inference.tensors import SCALAR, Element, Shape, Tensor, of_rank, shape_text, with_elements
from tfacts.inference.transfers import transfer

# How each op combines two elements, and what it gives for none.
_COMBINERS: dict[str, tuple[Callable[[Element, Element], Element], int | None]] = {
    "All": (arithmetic.conjunction, 1),
    "Any": (arithmetic.disjunction, 0),
    "Cumprod": (arithmetic.multiply, 1),
    "Cumsum": (arithmetic.add, 0),
    "Max": (arithmetic.maximum, None),
    "Min": (arithmetic.minimum, None),
    "Prod": (arithmetic.multiply, 1),
    "Sum": (arithmetic.add, 0),
}


@transfer(trait="reduces")
def reduction(node: Node) -> Tensor:
    shape, given, keeps = node.ranked(0), node[1].integers, node.flag("keep_dims")
    if given is None:
        return Tensor(_along_unknown_axes(shape, node[1].element_count, keeps))
    axes = {node.axis(axis, len(shape)) for axis in given}
    kept = tuple(1 if axis in axes else size for axis, size in enumerate(shape))
    result = kept if keeps else tuple(size for axis, size in enumerate(shape) if axis not in axes)
    count = product(shape[axis] for axis in axes)
    if node.type not in _COMBINERS or not (node[0].elements or count == 0):
        return Tensor(result)
    if (sizes := small(shape)) is None:
        return with_elements(result, [_of_splat(node, count)])
    return with_elements(result, [_combined(node, each) for each in _groups(node[0], sizes, axes)])


def _along_unknown_axes(shape: tuple[Size, ...], count: Size, keeps: bool) -> Shape:
    if keeps or not shape:
        return tuple(1 if size == 1 else None for size in shape)
    return of_rank(len(shape) - 1) if count == 1 else None


def _groups(tensor: Tensor, sizes: Index, axes: Collection[int]) -> list[list[Element]]:
    groups: dict[Index, list[Element]] = {}
    for index, element in zip(indices(sizes), known(tensor.listed), strict=True):
        groups.setdefault(tuple(at for axis, at in enumerate(index) if axis not in axes), []).append(element)
    return list(groups.values())


def _combined(node: Node, elements: list[Element]) -> Element:
    """A sum or product of more than two floats depends on their order."""
    (combine, neutral), type = _COMBINERS[node.type], node.result_type()
    if len(elements) > 2 and neutral is not None and type not in INTEGER_RANGES:
        return None
    return fitted(reduce(combine, elements) if elements else neutral, type)


def _of_splat(node: Node, count: Size) -> Element:
    splat, neutral = node[0].splat, _COMBINERS[node.type][1]
    if count == 0 or splat == neutral:
        return _combined(node, [])
    if node.type == "Sum" and not isinstance(splat, float):
        return fitted(arithmetic.multiply(splat, count), node.result_type())
    return splat if node.type in ("All", "Any", "Max", "Min") and is_less(0, count) else None


@transfer("ArgMax ArgMin")
def position_of_extreme(node: Node) -> Tensor:
    shape, given = node.ranked(0), node.number(1)
    if given is None:
        return Tensor(of_rank(len(shape) - 1)) if len(shape) != 1 else SCALAR
    axis = node.axis(given, len(shape))
    if shape[axis] == 0:
        raise Conflict(f"axis {axis} of the shape {shape_text(shape)} is empty")
    return Tensor(spliced(shape, axis))


@transfer("Cumsum Cumprod CumulativeLogsumexp")
def scan(node: Node) -> Tensor:
    operand, given = node[0], node.number(1)
    if operand.shape is None or given is None:
        return Tensor(operand.shape)
    axis, sizes = node.axis(given, len(operand.shape)), small(operand.shape)
    if sizes is None or not operand.elements or node.type not in _COMBINERS:
        return Tensor(operand.shape)
    skipped = int(node.flag("exclusive"))

    def element(index: Index) -> Element:
        at = index[axis]
        span = range(at + skipped, sizes[axis]) if node.flag("reverse") else range(at + 1 - skipped)
        return _combined(node, [element_at(operand, spliced(index, axis, each)) for each in span])

    return tabulated(sizes, element)
