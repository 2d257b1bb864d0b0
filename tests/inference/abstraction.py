"""Forgets some of what is known of concrete operands, and holds a transfer function's answer against the real one."""

from __future__ import annotations

import random
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np
from inference.nodes import Text, node, results_of

from tfacts.inference.node import Conflict
from tfacts.inference.sizes import Polynomial, Symbol, add, multiply
from tfacts.inference.tensors import Tensor, with_elements


class Case(NamedTuple):
    type: str
    operands: list[np.ndarray]
    attributes: dict
    results: int = 1


def element_type(dtype: np.dtype) -> str:
    named = {"bool": "i1", "bfloat16": "bf16", "object": "!tf_type.string"}
    return named.get(dtype.name) or dtype.name.replace("uint", "ui").replace("int", "i").replace("float", "f")


class Valuation(dict):
    """The number that each symbol stands for. Equal numbers often get the same symbol."""

    def __init__(self, rng: random.Random, vagueness: float):
        self.rng, self.vagueness = rng, vagueness

    @property
    def is_empty_request(self) -> bool:
        return any(symbol.name and number == 0 for symbol, number in self.items())

    def evaluate(self, size):
        if isinstance(size, Polynomial):
            return sum(coefficient * prod(self[each] for each in factors) for factors, coefficient in size.terms)
        return size

    def symbol(self, number: int, is_element: bool = False) -> Polynomial:
        is_dimension = number >= 0 and not (is_element and self.rng.random() < 0.3)
        same = [each for each, its in self.items() if its == number and each.is_dimension == is_dimension]
        if same and self.rng.random() < 0.8:
            return Polynomial.of(self.rng.choice(same))
        name = f"x[{len(self)}]" if is_dimension and self.rng.random() < 0.7 else ""
        self[symbol := Symbol(len(self), name, is_dimension)] = number
        return Polynomial.of(symbol)

    def size(self, number: int, is_element: bool = False):
        if self.rng.random() >= self.vagueness:
            return number
        form, factor, offset = self.rng.random(), self.rng.randint(2, 3), self.rng.randint(-2, 2)
        if form < 0.15 or abs(number) > 1000:
            return None
        if form < 0.3:
            factor = self.symbol(factor) if form < 0.2 and number % factor == 0 else factor
            whole, rest = divmod(number, self.evaluate(factor))
            return add(multiply(self.symbol(whole, is_element), factor), rest)
        return add(self.symbol(number - offset, is_element), offset) if form < 0.45 else self.symbol(number, is_element)

    def tensor(self, array: np.ndarray) -> Tensor:
        is_exact = self.rng.random() < 0.5
        shape = array.shape if is_exact else tuple(map(self.size, array.shape))
        if self.rng.random() < self.vagueness / 6:
            shape = None
        elements = [self._element(each, array.dtype) for each in array.ravel().tolist()]
        return with_elements(shape, () if self.rng.random() < self.vagueness / 4 else elements)

    def _element(self, element, dtype: np.dtype):
        if dtype.name in ("int32", "int64"):
            return self.size(element, is_element=True)
        if self.rng.random() < self.vagueness / 2 or repr(element) in ("nan", "-0.0"):
            return None
        return int(element) if isinstance(element, bool) else element

    def covers(self, tensor: Tensor, array: np.ndarray) -> bool:
        """A symbol that the op made stands for the first number that it meets."""
        met = chain(zip(tensor.shape or (), array.shape, strict=False), zip(tensor.elements, array.flat, strict=False))
        for size, number in met:
            if isinstance(size, Polynomial) and size == Polynomial.of(symbol := next(size.symbols())):
                self.setdefault(symbol, int(number))
        if tensor.shape is not None:
            sizes = list(map(self.evaluate, tensor.shape))
            if len(sizes) != array.ndim or any(
                size not in (None, real) for size, real in zip(sizes, array.shape, strict=True)
            ):
                return False
        claimed = list(map(self.evaluate, tensor.elements)) * (array.size if len(tensor.elements) == 1 else 1)
        real = [int(each) if isinstance(each, bool) else each for each in array.ravel().tolist()]
        return all(one is None or repr(one) == repr(other) for one, other in zip(claimed, real, strict=False))


def _with_types_spelled(value):
    if isinstance(value, list):
        return list(map(_with_types_spelled, value))
    return Text(element_type(value)) if isinstance(value, np.dtype) else value


def inferred(case: Case, operands: list[Tensor], real: list[np.ndarray] | None):
    """The results and the demands."""
    types = [element_type(each.dtype) for each in case.operands]
    results = case.results if real is None else [element_type(each.dtype) for each in real]
    attributes = {name: _with_types_spelled(value) for name, value in case.attributes.items()}
    given, own = node(case.type, *operands, types=types, results=results, **attributes), {}
    given.unknown_size = lambda name: own.setdefault(name, Polynomial.of(Symbol(-1 - len(own))))
    return results_of(given), given.demands


def disagreement(case: Case, real: list[np.ndarray] | None, rng: random.Random, vagueness: float) -> str | None:
    """`real` has the op's results, or is None if it fails."""
    valuation = Valuation(rng, vagueness)
    operands = [valuation.tensor(each) for each in case.operands]
    try:
        found, demands = inferred(case, operands, real)
    except Conflict as conflict:
        return None if real is None or valuation.is_empty_request else f"{case} works, but as {operands}: {conflict}"
    if real is None or (case.type == "Reshape" and valuation.is_empty_request):
        return None
    if not all(map(valuation.covers, found, real)):
        return f"{case} gives {real}, but as {operands} it gives {found}, with {valuation}"
    if not valuation.is_empty_request and any(valuation[symbol] not in sizes for symbol, sizes in demands):
        return f"{case} works, but as {operands} it demands {demands}, with {valuation}"
    return None
