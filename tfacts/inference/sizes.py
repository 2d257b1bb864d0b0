"""Arithmetic on sizes. A size is a number, a polynomial over symbols such as `4*x[0] + 1`, or None if it is unknown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, TypeAlias

_MOST_TERMS = _MOST_FACTORS = 8
_LIMIT = 2**63
BATCH = "batch"  # This names the first dimension of every input when requests are merged.


class Symbol(NamedTuple):
    """An integer that is known only at run time."""

    number: int  # Those without a name are numbered in the order in which they are made.
    name: str = ""  # Only a dimension of an input has one, such as `x[0]`. It is the same throughout a request.
    is_dimension: bool = True  # If not, it is an element of a tensor, and may be negative.
    least: int = -_LIMIT  # An element that was clamped from below is known to be no less.
    least_dimension: str = ""  # Nor is it less than the dimension of an input that has this name.
    axis: int = 0  # This says which dimension of its input a named one is.

    def __str__(self) -> str:
        return self.name or f"?{self.number}"


Factors: TypeAlias = tuple[Symbol, ...]


@dataclass(frozen=True, slots=True)
class Polynomial:
    """A sum of products, each with its coefficient. It has some symbol, and equal polynomials have equal terms."""

    terms: tuple[tuple[Factors, int], ...]

    @classmethod
    def of(cls, symbol: Symbol) -> Polynomial:
        return cls((((symbol,), 1),))

    def symbols(self) -> Iterator[Symbol]:
        return (symbol for factors, _ in self.terms for symbol in factors)

    @property
    def is_of_inputs(self) -> bool:
        """Whether the dimensions of the request's inputs decide it."""
        return all(symbol.name for symbol in self.symbols())

    def __str__(self) -> str:
        text = ""
        for factors, coefficient in sorted(self.terms, key=lambda term: (not term[0], term[1] < 0)):
            text += (" - " if text else "-") if coefficient < 0 else " + " if text else ""
            text += "*".join(map(str, factors if factors and abs(coefficient) == 1 else (abs(coefficient), *factors)))
        return text


Size: TypeAlias = int | Polynomial | None


def add(left: Size, right: Size) -> Size:
    if left is None or right is None:
        return None
    if isinstance(left, int) and isinstance(right, int):
        return _bounded(left + right)
    terms = Counter(_terms(left))
    terms.update(_terms(right))
    return _size(terms)


def subtract(left: Size, right: Size) -> Size:
    return add(left, multiply(-1, right))


def multiply(left: Size, right: Size) -> Size:
    if left == 0 or right == 0:
        return 0
    if left is None or right is None:
        return None
    if isinstance(left, int) and isinstance(right, int):
        return _bounded(left * right)
    if left == 1 or right == 1:
        return right if left == 1 else left
    terms: Counter[Factors] = Counter()
    for factors, coefficient in _terms(left).items():
        for others, other in _terms(right).items():
            terms[tuple(sorted(factors + others))] += coefficient * other
    return _size(terms)


def total(sizes: Iterable[Size]) -> Size:
    return reduce(add, (0, *sizes))


def product(sizes: Iterable[Size]) -> Size:
    return reduce(multiply, (1, *sizes))


def divide_exactly(dividend: Size, divisor: Size) -> Size:
    """The quotient, if there is no remainder whatever the symbols are. The divisor is taken not to be zero."""
    if dividend is None or divisor is None or divisor == 0:
        return None
    terms, divisors = _terms(dividend), _terms(divisor)
    if len(divisors) > 1:
        ratio = next(iter(terms.values()), 0) // next(iter(divisors.values()))
        return ratio if multiply(divisor, ratio) == dividend else None
    ((common, scale),) = divisors.items()
    quotient = {}
    for factors, coefficient in terms.items():
        rest = tuple((Counter(factors) - Counter(common)).elements())
        if coefficient % scale or len(rest) + len(common) != len(factors):
            return None
        quotient[rest] = coefficient // scale
    return _size(quotient)


def is_nonnegative(size: Size) -> bool:
    """Whether it is at least 0, whatever the symbols are."""
    if not isinstance(size, Polynomial):
        return size is not None and size >= 0
    return all(coefficient > 0 for _, coefficient in size.terms) and all(each.is_dimension for each in size.symbols())


def sole_symbol(size: object) -> Symbol | None:
    """The symbol that the size is, if it is no more than that."""
    if isinstance(size, Polynomial) and size == Polynomial.of(symbol := next(size.symbols())):
        return symbol
    return None


def _terms(size: int | Polynomial) -> dict[Factors, int]:
    return dict(size.terms) if isinstance(size, Polynomial) else {(): size} if size else {}


def _size(terms: Mapping[Factors, int]) -> Size:
    """A polynomial that has grown too large is unknown, so that each step takes constant time."""
    kept = sorted(term for term in terms.items() if term[1])
    if len(kept) > _MOST_TERMS or any(len(factors) > _MOST_FACTORS or abs(each) >= _LIMIT for factors, each in kept):
        return None
    return Polynomial(tuple(kept)) if kept and kept[-1][0] else sum(coefficient for _, coefficient in kept)


def _bounded(number: int) -> int | None:
    return number if -_LIMIT <= number < _LIMIT else None
