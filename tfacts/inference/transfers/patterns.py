"""A notation for the ops whose shapes follow a fixed pattern, such as `[m, k] [k, n] -> [m, n]`.

The operands stand before the arrow and the results after it. Those at the end may be left out.

    [m, 3, ?]   a shape. `?` is any size.
    [..., n]    `...` stands for any number of sizes. If there are two such runs, one has a name, as in `a...`.
    <h, w>      a scalar or vector with these elements. As a result, it is a vector.
    @name       the value of an integer attribute, in a result
    *           any operand, or an unknown result

Write a rank, a number or a second use of a name in the operands only if the kernel checks it, since a mismatch is a
conflict. A name that only the results have is a size that they share.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.sizes import Size
from tfacts.inference.tensors import UNKNOWN, Shape, Tensor, shape_text, vector
from tfacts.inference.transfers import transfer
from tfacts.ops.registry import op_def


class _Term(NamedTuple):
    bracket: str  # `[`, `<` or `*`
    items: tuple[str, ...]


def follow(op_types: str, pattern: str) -> None:
    """Register a pattern as the transfer function of these ops."""
    transfer(op_types)(partial(match, pattern=pattern))


def match(node: Node, pattern: str, **given: Size) -> list[Tensor]:
    """The results. `given` has the sizes of some of their names."""
    operands, results = _parse(pattern)
    names = _Names(node, given)
    for index, term in enumerate(operands):
        if term.bracket != "*":
            names.bind(index, term)
    return [names.tensor(term) for term in results]


def as_dimensions(tensor: Tensor) -> Shape:
    """The elements of an operand that gives sizes. An op fails on a negative one, or gives it a meaning of its own."""
    sizes = tensor.sizes
    return None if sizes is None else tuple(None if isinstance(each, int) and each < 0 else each for each in sizes)


def as_dimension(tensor: Tensor) -> Size:
    """As `as_dimensions`, for an operand that gives one size."""
    return (as_dimensions(tensor) or (None,))[0]


def described(node: Node, index: int) -> str:
    """Such as "`bias` has the shape [3]"."""
    inputs = known(op_def(node.type)).inputs
    is_named = len(inputs) == len(node.operands) and not any(each.repeats for each in inputs)
    name = f"`{inputs[index].name}`" if is_named else f"operand {index}"
    return f"{name} has the shape {shape_text(node[index].shape)}"


def same_size(node: Node, first: tuple[int, int], second: tuple[int, int]) -> Size:
    """Two dimensions that must be equal, each as an operand and an axis that it has if its rank is known."""
    one, other = node[first[0]].shape, node[second[0]].shape
    try:
        return node.equal(one[first[1]] if one else None, other[second[1]] if other else None)
    except Conflict:
        shapes = " and ".join(described(node, index) for index in dict.fromkeys((first[0], second[0])))
        axes = f"{first[1] % len(known(one))} and {second[1] % len(known(other))}"
        raise Conflict(f"{shapes}, whose dimensions {axes} must be equal") from None


def at_least_rank(node: Node, index: int, rank: int) -> Shape:
    shape = node[index].shape
    if shape is not None and len(shape) < rank:
        raise Conflict(f"{described(node, index)}, and must have rank {rank} or more")
    return shape


@cache
def _parse(pattern: str) -> list[list[_Term]]:
    return [
        [_Term(text[0], tuple(re.findall(r"[\w.@?]+", text))) for text in re.findall(r"\[.*?\]|<.*?>|\*", side)]
        for side in pattern.split("->")
    ]


class _Names:
    """What the names of a pattern stand for at one node."""

    def __init__(self, node: Node, given: dict[str, Size]) -> None:
        self._node = node
        self._sizes = given
        self._runs: dict[str, Shape] = {}
        self._first_use: dict[str, int] = {}

    def bind(self, index: int, term: _Term) -> None:
        operand = self._node[index]
        if (sizes := operand.shape if term.bracket == "[" else as_dimensions(operand)) is None:
            return
        spare = len(sizes) - len(term.items)
        has_run = any(item.endswith("...") for item in term.items)
        if spare < -1 if has_run else spare:
            raise self._misfit(index, term)
        position = 0
        for item in term.items:
            width = spare + 1 if item.endswith("...") else 1
            first = self._first_use.setdefault(item, index)
            try:
                self._unite(item, sizes[position : position + width])
            except Conflict as conflict:
                if first == index or item.isdigit():
                    raise self._misfit(index, term) from None
                shapes = f"{described(self._node, first)} and {described(self._node, index)}"
                raise Conflict(f"{shapes}, where {conflict}") from None
            position += width

    def _unite(self, item: str, sizes: tuple[Size, ...]) -> None:
        if item.endswith("..."):
            self._runs[item] = self._node.equal_shapes(self._runs.get(item), sizes)
        elif item != "?":
            earlier = int(item) if item.isdigit() else self._sizes.get(item)
            self._sizes[item] = self._node.equal(earlier, sizes[0], "two dimensions")

    def _misfit(self, index: int, term: _Term) -> Conflict:
        form = f"[{', '.join(term.items)}]" if term.bracket == "[" else f"[{len(term.items)}]"
        return Conflict(f"{described(self._node, index)}, and must have the form {form}")

    def tensor(self, term: _Term) -> Tensor:
        if term.bracket == "*" or any(item.endswith("...") and self._runs.get(item) is None for item in term.items):
            return Tensor((None,)) if term.bracket == "<" else UNKNOWN
        sizes = tuple(self._expand(term.items))
        return Tensor(sizes) if term.bracket == "[" else vector(sizes)

    def _expand(self, items: Sequence[str]) -> Iterator[Size]:
        for item in items:
            if item.endswith("..."):
                yield from known(self._runs[item])
            elif item.startswith("@"):
                yield number if (number := self._node.integer(item[1:])) >= 0 else None
            elif item == "?" or item.isdigit():
                yield None if item == "?" else int(item)
            else:
                yield self._node.unknown_size(item) if (size := self._sizes.get(item)) is None else size
