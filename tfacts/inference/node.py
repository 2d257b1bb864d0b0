"""An op as its transfer function sees it: its operands, its attributes, and what its kernel checks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import gcd
from typing import NamedTuple, TypeVar

from tfacts.inference.equations import roots
from tfacts.inference.sizes import Polynomial, Size, Symbol, subtract
from tfacts.inference.state import State
from tfacts.inference.stated import as_shape
from tfacts.inference.tensors import Shape, Tensor, of_rank, shape_text, size_text
from tfacts.ir.attributes import as_array, as_integer, as_string
from tfacts.ir.core import Operation, Value
from tfacts.ir.structure import data_operands
from tfacts.ir.types import element_type, without_reference
from tfacts.ops.registry import op_def

T = TypeVar("T")


class Conflict(Exception):
    """The op's kernel refuses these operands on every request that is not empty. The text says why, as a clause."""


class NotInferred(Exception):
    """Too little is known of the operands, or the node is malformed. Its results are unknown."""


class Demand(NamedTuple):
    """The op fails unless a dimension of an input has one of these sizes."""

    dimension: Symbol
    sizes: tuple[int, ...]


class Node:
    __slots__ = ("demands", "op", "operands", "results", "state", "type", "unknown_size")

    def __init__(
        self,
        op: Operation,
        type: str,
        operands: Sequence[Tensor],
        results: Sequence[Value],
        state: State,
        unknown_size: Callable[[str], Size] = lambda name: None,
    ):
        self.op = op
        self.type = type  # such as `Conv2D`
        self.operands = operands
        self.results = results
        self.state = state
        self.unknown_size = unknown_size  # gives a symbol of this op's own, for a size that several results share
        self.demands: list[Demand] = []

    def __getitem__(self, index: int) -> Tensor:
        if not -len(self.operands) <= index < len(self.operands):
            raise NotInferred
        return self.operands[index]

    def operand_type(self, index: int) -> str:
        """Its element type, such as `i32`."""
        operands = data_operands(self.op)
        return element_type(without_reference(known(operands[index].type if index < len(operands) else None)))

    def result_type(self, index: int = 0) -> str:
        return element_type(without_reference(known(self.results[index].type if index < len(self.results) else None)))

    # Attributes. One that is left out has its default.

    def attribute(self, name: str) -> str:
        text = self.op.shared_attributes.get(name)
        return known(known(op_def(self.type)).defaults.get(name)) if text is None else text

    def flag(self, name: str) -> bool:
        return known({"true": True, "false": False}.get(self.attribute(name)))

    def integer(self, name: str) -> int:
        return known(as_integer(self.attribute(name)))

    def integers(self, name: str, length: int | None = None) -> tuple[int, ...]:
        numbers = _integers(self.attribute(name))
        return known(numbers if length in (None, len(numbers)) else None)

    def string(self, name: str) -> str:
        return known(as_string(self.attribute(name)))

    def shape(self, name: str) -> Shape:
        return as_shape(self.attribute(name))

    def shapes(self, name: str) -> list[Shape]:
        return [as_shape(each) for each in as_array(self.attribute(name))]

    # What the kernel checks.

    def ranked(self, index: int, rank: int | None = None) -> tuple[Size, ...]:
        """The shape of an operand, which must have this rank if one is given."""
        shape = self[index].shape
        if shape is not None and rank not in (None, len(shape)):
            raise Conflict(f"operand {index} has the shape {shape_text(shape)}, and must have rank {rank}")
        return known(of_rank(rank) if shape is None else shape)

    def number(self, index: int) -> int | None:
        """The one integer of an operand, such as an axis."""
        return integers[0] if (integers := self[index].integers) and len(integers) == 1 else None

    def dimensions(self, index: int) -> Shape:
        """The shape that the elements of an operand give."""
        sizes = self[index].sizes
        if any(isinstance(size, int) and size < 0 for size in sizes or ()):
            raise Conflict(f"the shape {shape_text(sizes)} has a negative size")
        return sizes

    def axis(self, axis: int, rank: int) -> int:
        """An axis that may count from the end, as one that counts from 0."""
        if not -rank <= axis < rank:
            raise Conflict(f"a tensor of rank {rank} has no axis {axis}")
        return axis % rank

    def equal(self, left: Size, right: Size, what: str = "the dimensions") -> Size:
        """Two sizes that must be equal, as the one that says more."""
        if left is None or right is None or left == right:
            return right if left is None else left
        if not self._may_hold((left, right)):
            raise Conflict(f"{what} are {size_text(left)} and {size_text(right)}, and must be equal")
        return min(left, right, key=_vagueness)

    def equal_shapes(self, left: Shape, right: Shape) -> Shape:
        if left is None or right is None or left == right:
            return right if left is None else left
        try:
            if len(left) == len(right):
                return tuple(map(self.equal, left, right))
        except Conflict:
            pass
        raise Conflict(f"the shapes {shape_text(left)} and {shape_text(right)} must be equal")

    def broadcast(self, left: Shape, right: Shape) -> Shape:
        if left is None or right is None:
            return None
        if left == right or not right:
            return left
        sizes = []
        for one, other in zip(
            (1,) * (len(right) - len(left)) + left, (1,) * (len(left) - len(right)) + right, strict=True
        ):
            if one == other or one == 1 or other == 1:
                sizes.append(other if one == 1 else one)
            elif self._may_hold((one, other), (one, 1), (other, 1)):
                sizes.append(min(filter(_is_never_one, (one, other)), key=_vagueness, default=None))
            else:
                raise Conflict(f"the shapes {shape_text(left)} and {shape_text(right)} do not broadcast")
        return tuple(sizes)

    def stretch(self, size: Size, wanted: Size) -> Size:
        """A size that is broadcast to another, and so must be equal to it, or 1."""
        if _is_never_one(size):
            return self.equal(size, wanted)
        if not self._may_hold((size, wanted), (size, 1)):
            raise Conflict(f"the size {size_text(size)} cannot be broadcast to {size_text(wanted)}")
        return wanted

    def _may_hold(self, *equations: tuple[Size, Size]) -> bool:
        """Whether any one of them may. If that takes certain sizes of one dimension of an input, they are demanded."""
        solutions: set[tuple[Symbol, int]] = set()
        for left, right in equations:
            if (found := roots(subtract(left, right))) is None:
                return True
            solutions |= found
        if len(symbols := {symbol for symbol, _ in solutions}) == 1:
            self.demands.append(Demand(symbols.pop(), tuple(sorted(size for _, size in solutions))))
        return bool(solutions)


def _is_never_one(size: Size) -> bool:
    """Such a size is not stretched, even in an empty request."""
    if isinstance(size, Polynomial):
        terms = dict(size.terms)
        return (terms.pop((), 0) - 1) % gcd(*terms.values()) != 0
    return size not in (None, 1)


def _vagueness(size: Size) -> tuple[bool, int]:
    """A number says the most. Of two polynomials, the older is likely to be shared with more values."""
    return (not size.is_of_inputs, max(size.symbols()).number) if isinstance(size, Polynomial) else (False, -1)


@lru_cache(maxsize=1024)
def _integers(attribute: str) -> tuple[int, ...]:
    return tuple(known(as_integer(each)) for each in as_array(attribute))


def known(value: T | None) -> T:
    """The value, without which a transfer function cannot go on."""
    if value is None:
        raise NotInferred
    return value
