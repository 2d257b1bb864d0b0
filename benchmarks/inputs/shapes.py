"""The shapes of a large model. A model is made of layers of about ten ops, and its shape says how they are joined."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

OPS_PER_LAYER = 10


class Size(NamedTuple):
    ops: int
    overhead: int = 3  # a function, its return and a call

    @property
    def layers(self) -> int:
        return max(1, self.ops // OPS_PER_LAYER)

    @property
    def functions(self) -> int:
        """Of one layer each."""
        return max(1, self.ops // (OPS_PER_LAYER + self.overhead))


class Function(NamedTuple):
    """Its input goes through the layers, then through each callee in turn."""

    name: str
    layers: range
    callees: tuple[str, ...] = ()
    exported: bool = False
    wide: bool = False  # every layer takes the input, and the results are added up

    def previous(self, layer: int) -> int | None:
        return None if self.wide or layer == self.layers[0] else layer - 1


def wide(size: Size) -> Iterator[Function]:
    yield Function("main", range(size.layers), exported=True, wide=True)


def deep(size: Size) -> Iterator[Function]:
    yield Function("main", range(size.layers), exported=True)


def functions(size: Size) -> Iterator[Function]:
    """One signature calls them all."""
    parts = [Function(f"part{n}", range(n, n + 1)) for n in range(1, size.functions)]
    yield Function("main", range(1), tuple(part.name for part in parts), exported=True)
    yield from parts


def signatures(size: Size) -> Iterator[Function]:
    """Each has a layer of its own, and all call one small function."""
    yield Function("common", range(1))
    for n in range(1, size.functions + 1):
        yield Function(f"head{n}", range(n, n + 1), ("common",), exported=True)


def nested(size: Size) -> Iterator[Function]:
    """Each function calls the next."""
    count = size.functions
    for n in range(count):
        callees = (f"level{n + 1}",) if n + 1 < count else ()
        yield Function(f"level{n}" if n else "main", range(n, n + 1), callees, exported=n == 0)


def backbone(size: Size) -> Iterator[Function]:
    """Many signatures call one function that holds half the ops."""
    shared = size.layers // 2 + 1
    yield Function("backbone", range(shared))
    for n in range(shared, shared + size.functions // 2 + 1):
        yield Function(f"head{n}", range(n, n + 1), ("backbone",), exported=True)


SHAPES: dict[str, Callable[[Size], Iterator[Function]]] = {
    shape.__name__: shape for shape in (wide, deep, functions, signatures, nested, backbone)
}
