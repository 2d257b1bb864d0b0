"""Numbers the ops and values that requests compute when they are merged, once for each call of their function."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from tfacts.inference.contexts import Context, Inference
from tfacts.inference.entries import Input, starts
from tfacts.inference.sizes import BATCH, Polynomial, Size, Symbol
from tfacts.inference.tensors import Tensor
from tfacts.ir.core import Operation, Value
from tfacts.ir.structure import data_operands, data_results, kind_of

# Calls get activations of their own until the contexts have been copied so many times on average. Later calls share.
_COPIES, _SPARE_OPS = 3, 10_000


@dataclass(eq=False)
class Activation:
    number: int
    context: Context
    batch: Size  # the number of merged rows
    caller: Operation | None
    points: dict[Value, int] = field(default_factory=dict)


class Step(NamedTuple):
    point: int
    op: Operation
    activation: Activation
    operands: list[Value]
    results: list[Value]
    callees: list[Activation]


class Unfolding:
    """Steps and values are numbered together in the order in which they run, a call after the steps of its callees."""

    def __init__(self, module: Operation, inference: Inference) -> None:
        self.activations: list[Activation] = []
        self.steps: list[Step] = []
        self.roots: dict[Operation, Activation] = {}
        self.inputs: dict[int, Input] = {}
        self._numbers = count()
        self._latest: dict[tuple[Context, Size], Activation] = {}
        self._running: set[Activation] = set()
        self._allowance = _SPARE_OPS
        self._symbols: dict[Symbol, str] = {}
        self._spellings: dict[tuple[Polynomial, Size], str] = {}
        for start in starts(module):
            if start.role == "signature":
                context, batch = inference.roots[start.entries[0]], Polynomial.of(Symbol(0, BATCH))
                root = self._latest.get((context, batch))
                if root is None:
                    self._unfold(root := self._activate(context, batch, None))
                self.roots |= dict.fromkeys(start.entries, root)
                self._number(root, list(start.inputs))
                self.inputs |= {
                    root.points[value]: each for value, each in start.inputs.items() if value in root.points
                }
        self.values: list[tuple[int, Tensor, Activation]] = [
            (point, each.context.tensors[value], each)
            for each in self.activations
            for value, point in each.points.items()
        ]

    def spell(self, size: Size, activation: Activation) -> str:
        """Equal sizes have equal texts. The number of merged rows is `batch`, and any other symbol is like `?3`."""
        if not isinstance(size, Polynomial):
            return str(size)
        if (key := (size, activation.batch)) not in self._spellings:
            products = (
                [str(coefficient)] * (coefficient != 1 or not factors)
                + [self.symbol(each, activation) for each in factors]
                for factors, coefficient in size.terms
            )
            self._spellings[key] = " + ".join(map("*".join, products))
        return self._spellings[key]

    def symbol(self, symbol: Symbol, activation: Activation) -> str:
        if Polynomial.of(symbol) == activation.batch:
            return BATCH
        return self._symbols.setdefault(symbol, f"?{len(self._symbols)}")

    def _activate(self, context: Context, batch: Size, caller: Operation | None) -> Activation:
        self._allowance += len(context.ops) * (-1 if (context, batch) in self._latest else _COPIES)
        activation = self._latest[context, batch] = Activation(len(self.activations), context, batch, caller)
        self.activations.append(activation)
        return activation

    def _unfold(self, root: Activation) -> None:
        path = [self._walk(root)]
        while path:
            if callee := next(path[-1], None):
                path.append(self._walk(callee))
            else:
                path.pop()

    def _walk(self, activation: Activation) -> Iterator[Activation]:
        """Pauses at each new activation, which is to be walked first."""
        context = activation.context
        self._running.add(activation)
        self._number(activation, list(context.function.body.arguments))
        for op in context.ops:
            if op in context.dead or op.block in context.dead:
                continue
            operands, results, callees = data_operands(op), data_results(op), []
            self._number(activation, operands)
            for callee in (each.context for each in context.callees.get(op, ()) if each.is_taken):
                batch = _rows_of(callee) if kind_of(op.name) == "tf.BatchFunction" else activation.batch
                shared = self._latest.get((callee, batch))
                if shared is None or (shared not in self._running and self._allowance > 0):
                    yield (shared := self._activate(callee, batch, op))
                callees.append(shared)
            self.steps.append(Step(next(self._numbers), op, activation, operands, results, callees))
            self._number(activation, results)
        self._running.remove(activation)

    def _number(self, activation: Activation, values: list[Value]) -> None:
        context, points = activation.context, activation.points
        for value in values:
            if value not in points and value in context.tensors and value not in context.dead:
                points[value] = next(self._numbers)


def _rows_of(context: Context) -> Size:
    """The first dimension of a function's first argument."""
    shapes = (context.tensors[each].shape for each in context.function.body.arguments if each in context.tensors)
    return next((shape[0] for shape in shapes if shape), None)
