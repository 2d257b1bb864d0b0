"""The tensors that the nodes of `tfg` compute from constants alone. This module imports NumPy, so import it on use."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import prod

from tfacts.formats.arrays import NUMPY_TYPES, read_array
from tfacts.inference.evaluation import EVALUATORS, Array, evaluate
from tfacts.ir.core import Module, Operation, Value
from tfacts.ir.dense import as_dense, split_type
from tfacts.ir.structure import data_operands, data_results, short_kind
from tfacts.ir.types import element_type

_COPIES = ("Identity", "StopGradient")
_READ = "ReadVariableOp"
# A result may be as large as its operands together, or else take so many bytes.
_LARGEST_GROWN = 1 << 20
# All evaluation together may read and write so many bytes: to start with, for each op, and for each byte of a constant.
_SPARE_BYTES, _BYTES_PER_OP, _PASSES_OVER_CONSTANTS = 1 << 26, 1 << 12, 8
_MOST_STORED = 1 << 26  # Only so many bytes of variables count as constants do.


@dataclass(frozen=True)
class Stored:
    """What a variable is taken to hold."""

    shape: tuple[int, ...]
    size: int
    read: Callable[[], Array | None]


@dataclass(eq=False)
class Term:
    """One tensor of a graph or function. Equal work on equal terms gives the same term."""

    number: int
    shape: tuple[int, ...]
    size: int  # The bytes that it takes in a model's file, where a constant of one repeated value takes that one.
    source: str | Stored | Array  # a constant's attribute or a variable, which are read on use, or what was computed
    is_rounded: bool = False  # The op that gives it may round in another way in TensorFlow.


class Terms:
    """Feeds and control edges are not looked at."""

    def __init__(self, module: Module, nodes: Iterable[Operation], variables: Mapping[Value, Stored] = {}) -> None:
        self.of: dict[Value, Term] = {}
        self._module = module
        self._made: dict[Hashable, Sequence[Term]] = {}
        self._count = 0
        self._allowance = _SPARE_BYTES
        self._allowance += _PASSES_OVER_CONSTANTS * min(sum(each.size for each in variables.values()), _MOST_STORED)
        self.of.update((value, self._new(each.shape, each.size, each)) for value, each in variables.items())
        users: dict[Value, list[Operation]] = {}
        awaited: dict[Operation, int] = {}
        for op in nodes:
            if op.name == "tfg.Const":
                self._add_constant(op)
            elif (type := short_kind(op.name)) in EVALUATORS or type in (*_COPIES, _READ):
                awaited[op] = len(operands := data_operands(op))
                for value in operands:
                    users.setdefault(value, []).append(op)
        ready = list(self.of)
        for value in ready:
            for op in users.get(value, ()):
                awaited[op] -= 1
                if not awaited[op] and (terms := self._results(op)):
                    self.of.update(zip(data_results(op), terms, strict=True))
                    ready += data_results(op)

    def array(self, term: Term) -> Array | None:
        if isinstance(term.source, Stored):
            return term.source.read()
        return read_array(self._module, term.source) if isinstance(term.source, str) else term.source

    def _new(self, shape: tuple[int, ...], size: int, source: str | Stored | Array, is_rounded: bool = False) -> Term:
        self._count += 1
        return Term(self._count, shape, size, source, is_rounded)

    def _add_constant(self, op: Operation) -> None:
        text, results = op.attributes.get("value", ""), data_results(op)
        key = op.block, op.attributes.get("_mlir_device"), text
        if data_operands(op) or [each.type for each in results] != [split_type(text)[1]]:
            return
        if key not in self._made:
            if (dense := as_dense(text)) is None or dense.type not in NUMPY_TYPES:
                return
            is_splat = not text.startswith(("dense<[", "dense<\0", 'dense<"'))
            size = NUMPY_TYPES[dense.type].itemsize * (1 if is_splat else prod(dense.shape))
            self._made[key] = [self._new(dense.shape, size, text)]
            self._allowance += _PASSES_OVER_CONSTANTS * size
        self.of[results[0]] = self._made[key][0]

    def _results(self, op: Operation) -> Sequence[Term]:
        values = data_operands(op)
        operands = [self.of[value] for value in values]
        is_stored = len(operands) == len(data_results(op)) == 1 and isinstance(operands[0].source, Stored)
        if short_kind(op.name) == _READ or (is_stored and short_kind(op.name) in _COPIES):
            return operands if is_stored else ()
        if short_kind(op.name) in _COPIES:
            given, copied = ([element_type(each.type) for each in side] for side in (values, data_results(op)))
            return operands if given == copied and len(given) == 1 else ()
        attributes = frozenset(
            each for each in op.attributes.items() if each[0][:1] != "_" or each[0] == "_mlir_device"
        )
        key = op.name, attributes, len(op.results), *operands
        if key not in self._made:
            self._made[key] = self._evaluated(op, operands)
        return self._made[key]

    def _evaluated(self, op: Operation, operands: Sequence[Term]) -> list[Term]:
        evaluator = EVALUATORS[short_kind(op.name)]
        read = sum(max(each.size, prod(each.shape)) for each in operands)  # One repeated value may be spelled out.
        self._allowance += _BYTES_PER_OP
        if read > self._allowance:
            return []
        self._allowance -= read
        arrays = [array for each in operands if (array := self.array(each)) is not None]
        most_bytes = min(max(sum(each.size for each in operands), _LARGEST_GROWN), self._allowance)
        results = (len(arrays) == len(operands) and evaluate(op, arrays, most_bytes)) or []
        self._allowance -= sum(each.nbytes for each in results)
        return [
            self._new(each.shape, each.nbytes, each, evaluator.is_rounded and each.dtype.kind == "f")
            for each in results
        ]
