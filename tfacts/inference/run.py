"""Runs inference from each entry point of a module."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import count

from tfacts.inference.contexts import Context, Inference
from tfacts.inference.entries import Input, Start, starts
from tfacts.inference.interpreter import Interpreter
from tfacts.inference.schedule import block_schedule, cost_of, graph_schedule
from tfacts.inference.sizes import BATCH, Polynomial, Symbol
from tfacts.inference.state import State
from tfacts.inference.stated import by_type
from tfacts.inference.tasks import finish
from tfacts.inference.tensors import UNKNOWN, Shape, Tensor
from tfacts.ir.core import Module, Operation, Value
from tfacts.ir.structure import without_controls
from tfacts.ir.symbols import Symbols

_MOST_ATTEMPTS = 4  # From this one on, nothing is known of what variables, stacks and arrays hold.


def infer(
    module: Module,
    restored: Mapping[Value, Shape] | None = None,
    *,
    merged: bool = False,
    symbols: Symbols | None = None,
) -> Inference:
    """`restored` has the shape of each result of a `RestoreV2`. Without it, the restore op is taken not to run.

    If requests are `merged`, as by a batching server, the first dimension of every input is the one symbol `BATCH`.
    """
    state, symbols = State(), symbols or Symbols()
    stores = (state.variables, state.buffers, state.stacked_integers)
    wanted = [start for start in starts(module.root, symbols) if start.role != "restore" or restored is not None]
    schedule_of = cache(block_schedule)
    for attempt in count(1):
        state.loaded.clear()
        for store in stores:
            store.start_again(give_up=attempt >= _MOST_ATTEMPTS)
        overwritten = len(state.overwritten_types)
        roots = _Attempt(Interpreter(module.root, symbols, state, schedule_of), restored or {}, merged).examine(wanted)
        is_right = all(store.is_settled() for store in stores) and len(state.overwritten_types) == overwritten
        if is_right and (attempt > 1 or not (state.buffers.was_vague() or state.stacked_integers.was_vague())):
            break
    return Inference(roots, state.variables)


class _Attempt:
    def __init__(self, interpreter: Interpreter, restored: Mapping[Value, Shape], merged: bool) -> None:
        self._interpreter = interpreter
        self._restored = restored
        self._merged = merged

    def examine(self, wanted: Sequence[Start]) -> dict[Operation, Context]:
        interpreter, state = self._interpreter, self._interpreter.state
        interpreter.allow(sum(cost_of(graph.body) for graph in {each.function for each in wanted if each.wanted}))
        roots: dict[Operation, Context] = {}
        left_over: dict[Operation, list[Start]] = {}
        role = None
        for start in wanted:
            if start.role != role:
                role, state.is_loading = start.role, start.role != "signature"
                state.restored = self._restored if role == "restore" else {}
                interpreter.forget_calls()
            if interpreter.is_exhausted and start.wanted and start.role == "signature":
                left_over.setdefault(start.function, []).append(start)
                continue
            roots |= dict.fromkeys(start.entries, self._examine(start))
        for graph, rest in left_over.items():
            roots |= dict.fromkeys(
                (entry for each in rest for entry in each.entries), self._examine_vaguely(graph, rest)
            )
        return roots

    def _examine(self, start: Start) -> Context:
        context, body = Context(start.function), start.function.body
        fed = {value: self._input(each) for value, each in start.inputs.items()}
        if start.function.name == "tfg.graph":
            finish(self._interpreter.run(context, start.schedule, fed))
        else:
            arguments = [fed.get(value, by_type(value)) for value in without_controls(body.arguments)]
            finish(self._interpreter.function(context, arguments))
        return context

    def _examine_vaguely(self, graph: Operation, rest: Sequence[Start]) -> Context:
        """Many signatures at once. What one of them feeds is unknown, and its inputs are examined for the others."""
        context = Context(graph, is_vague=True)
        schedule = graph_schedule(graph.body, [op for each in rest for op in each.wanted], ())
        finish(self._interpreter.run(context, schedule, {value: UNKNOWN for each in rest for value in each.inputs}))
        return context

    def _input(self, given: Input) -> Tensor:
        if given.shape is None or not given.key:
            return Tensor(given.shape)
        names = {axis: f"{given.key}[{axis}]" for axis, size in enumerate(given.shape) if size is None}
        if self._merged:
            names[0] = BATCH
        symbols = {axis: Polynomial.of(Symbol(0, name, axis=axis)) for axis, name in names.items()}
        return Tensor(tuple(symbols.get(axis, size) for axis, size in enumerate(given.shape)))
