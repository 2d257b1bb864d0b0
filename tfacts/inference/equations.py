"""Decides what can be decided of a size on requests that are not empty, where each input's dimensions are positive."""

from __future__ import annotations

from functools import reduce
from math import gcd

from tfacts.inference.sizes import Polynomial, Size, Symbol, divide_exactly, is_nonnegative, subtract
from tfacts.inference.tensors import Shape


def is_positive(size: Size) -> bool:
    if not isinstance(size, Polynomial):
        return size is not None and size > 0
    return is_nonnegative(size) and any(all(symbol.name for symbol in factors) for factors, _ in size.terms)


def has_elements(shape: Shape) -> bool:
    return shape is not None and all(map(is_positive, shape))


def roots(size: Size) -> set[tuple[Symbol, int]] | None:
    """The size is zero only if one of these dimensions of inputs has its number. None if that cannot be said."""
    if is_positive(size) or is_positive(subtract(0, size)):
        return set()
    if not isinstance(size, Polynomial):
        return None
    shared = reduce(set.intersection, (set(factors) for factors, _ in size.terms))
    for symbol in (each for each in shared if each.name):
        size = divide_exactly(size, Polynomial.of(symbol))
    terms = dict(size.terms) if isinstance(size, Polynomial) else {}
    constant = terms.pop((), 0)
    if terms and constant % gcd(*terms.values()):
        return set()
    if len(terms) != 1:
        return None
    ((factors, coefficient),) = terms.items()
    return {(factors[0], -constant // coefficient)} if len(factors) == 1 and factors[0].name else None
