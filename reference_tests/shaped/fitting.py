"""Compares the values that TensorFlow computed with what was inferred of them."""

import math
from functools import cache
from itertools import cycle
from typing import NamedTuple

import numpy as np

from tfacts.facts import Numbering
from tfacts.facts.checkpoint import restored_shapes
from tfacts.inference.contexts import Context
from tfacts.inference.run import BATCH, infer
from tfacts.inference.sizes import Polynomial
from tfacts.inference.tensors import UNKNOWN
from tfacts.ir.attributes import as_string
from tfacts.ir.core import Operation, Value
from tfacts.ir.entry_points import ENTRY_POINT, EntryPoint
from tfacts.ir.functions import argument_attributes
from tfacts.ir.graph_nodes import name_of
from tfacts.ir.structure import data_operands, data_results


class Contradiction(Exception):
    """Its arguments are a kind and a detail."""


class Sizes:
    """The numbers that the symbols stand for in one sighting."""

    def __init__(self, request):
        self._inputs = {f"{key}[{axis}]": size for key, each in request.items() for axis, size in enumerate(each.shape)}
        self._inputs[BATCH] = len(request["x"])
        self._numbers = {}  # of symbols, and of the polynomials whose symbols are not seen alone

    def of_symbol(self, symbol):
        return self._inputs[symbol.name] if symbol.name else self._numbers.get(Polynomial.of(symbol))

    def admit(self, size, number):
        numbers = [[self.of_symbol(each) for each in factors] for factors, _ in size.terms]
        if all(None not in each for each in numbers):
            return number == sum(math.prod(each) * term[1] for each, term in zip(numbers, size.terms, strict=True))
        may_be_negative = any(term[1] < 0 for term in size.terms) or not all(
            each.is_dimension for each in size.symbols()
        )
        return self._numbers.setdefault(size, number) == number and (number >= 0 or may_be_negative)


class Seen(NamedTuple):
    context: Context
    value: Value
    array: np.ndarray

    @property
    def tensor(self):
        return self.context.tensors.get(self.value, UNKNOWN)

    def check_that_it_can_run(self, sizes):
        """Conflicts and demands say nothing of an empty request, for which `sizes` is None."""
        context, op = self.context, self.value.owner
        if self.value in context.dead or op in context.dead:
            raise self.contradiction("false deadness", "it is computed")
        if sizes and op in context.conflicts:
            raise self.contradiction("false conflict", context.conflicts[op])
        for demand in context.demands.get(op, ()) if sizes else ():
            if sizes.of_symbol(demand.dimension) not in demand.sizes:
                raise self.contradiction("false demand", demand)

    def claims(self):
        """What is inferred, each with its name before it and the truth after it."""
        tensor, array = self.tensor, self.array
        yield "rank", tensor.rank, array.ndim
        yield from (("size", *pair) for pair in zip(tensor.shape or (), array.shape, strict=False))
        if len(tensor.elements) > 1:
            yield "number of elements", len(tensor.elements), array.size
        yield from (("element", *pair) for pair in zip(cycle(tensor.elements), array.ravel().tolist()))

    def contradiction(self, kind, detail):
        op = self.value.owner
        is_result = isinstance(op, Operation)
        name = f"result {self.value.index} of {name_of(op)}" if is_result else f"argument {self.value.index}"
        operands = data_operands(op) if is_result else ()
        lines = [
            f"{detail}: {name} in {self.context.function.attributes.get('sym_name', 'the graph')}",
            f"computed: {self.array.shape}, starting {self.array.flat[:8]}",
            f"inferred: {describe(self.tensor)}",
            *(f"operand: {describe(self.context.tensors.get(each))}" for each in operands),
        ]
        return Contradiction(f"{kind} of {op.name if is_result else 'an argument'}", "\n    ".join(lines))


class Inferred:
    def __init__(self, module, merged, counts):
        self._inference, self._counts = infer(module, restored_shapes(Numbering(module)), merged=merged), counts
        self._roots = {
            EntryPoint.of(op).name: context for op, context in self._inference.roots.items() if op.name == ENTRY_POINT
        }
        self._values_of = cache(values_of)

    def guesses_at_size(self, signature, run):
        """Any size would do for the -1 of a `Reshape` to 0 rows. Inference assumes a request that has some."""
        if not is_empty(run.request):
            return False
        for sighting in run.sightings:
            known = self._values_of(self._context(signature, sighting.path).function)
            shapes = (
                key for key, each in sighting.values.items() if each.dtype.kind == "i" and {0, -1} <= {*each.flat}
            )
            if any(user.name.endswith("Reshape") and index for key in shapes for user, index in known[key].uses):
                return True
        return bool(run.failure)  # Such a node may not have been seen.

    def check(self, signature, request, sighting):
        context = self._context(signature, sighting.path)
        known, sizes, claims = self._values_of(context.function), Sizes(request), []
        for key, array in sighting.values.items():
            seen = Seen(context, known[key], array)
            seen.check_that_it_can_run(None if is_empty(request) else sizes)
            claims += ((seen, *each) for each in seen.claims())
            self._counts["values seen"] += 1
            self._counts["values seen that have an inferred rank"] += seen.tensor.shape is not None
            self._counts["values seen that have inferred elements"] += bool(seen.tensor.elements)
        # The symbols that stand alone come first, since they decide the polynomials.
        for seen, what, inferred, actual in sorted(claims, key=lambda claim: is_compound(claim[2])):
            if not fits(inferred, actual, sizes):
                raise seen.contradiction(f"wrong {what}", f"{inferred} is {actual!r}")

    def _context(self, signature, path):
        context = self._roots[signature]
        for node, function in path:
            op = next(op for op in context.callees if name_of(op) == node)
            callees = [
                each
                for each in context.callees[op]
                if as_string(each.context.function.attributes["sym_name"]) == function
            ]
            if op in context.dead or not callees[-1].is_taken:
                raise Contradiction("a function that was ruled out runs", f"{function}, from {node}")
            context = callees[-1].context
        return context


def is_empty(request):
    return not all(each.size for each in request.values())


def values_of(function):
    """By the keys of a sighting."""
    values = {(name_of(op), number): value for op in function.body for number, value in enumerate(data_results(op))}
    if function.name != "tfg.graph":
        for value, attributes in zip(function.body.arguments, argument_attributes(function), strict=False):
            values[as_string(attributes.get("tfg.name")), None] = value
    return values


def is_compound(size):
    return isinstance(size, Polynomial) and size != Polynomial.of(next(size.symbols()))


def fits(inferred, actual, sizes):
    if isinstance(inferred, Polynomial):
        return sizes.admit(inferred, actual)
    if isinstance(inferred, str):
        return inferred.encode(errors="surrogateescape") == actual
    return inferred is None or inferred == actual or (isinstance(inferred, float) and np.float32(inferred) == actual)


def describe(tensor):
    if tensor is None or tensor.shape is None:
        return "of unknown rank"
    return f"[{', '.join(map(str, tensor.shape))}] with the elements [{', '.join(map(str, tensor.elements[:8]))}]"
