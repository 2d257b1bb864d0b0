"""Examines the ops of a block in order, and each function once for each distinct list of arguments."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import chain, repeat
from typing import NamedTuple

from tfacts.inference import control_flow, switches
from tfacts.inference.contexts import Context
from tfacts.inference.node import Conflict, Node, NotInferred
from tfacts.inference.schedule import Schedule, Step
from tfacts.inference.sizes import Polynomial, Size, Symbol, is_nonnegative
from tfacts.inference.state import State
from tfacts.inference.stated import by_record, by_type, type_shape
from tfacts.inference.tasks import Task
from tfacts.inference.tensors import (
    MOST_DIMENSIONS,
    UNKNOWN,
    Shape,
    Tensor,
    join_all,
    narrowed,
    substituted,
    with_elements,
)
from tfacts.ir.calls import may_call
from tfacts.ir.core import Block, Operation, Value
from tfacts.ir.structure import data_operands, is_terminator, without_controls
from tfacts.ir.symbols import Symbols
from tfacts.ir.types import UNTYPED, element_type
from tfacts.ops.registry import op_def

# Each op may be examined so many times on average. After that, functions and loops are examined with unknown arguments.
_VISITS, _SPARE_VISITS = 16, 60_000
_MOST_NAMED_ELEMENTS = 8
_INDEX_TYPES = ("xi32>", "<i32>", "xi64>", "<i64>")


class _Examined(NamedTuple):
    context: Context
    first_symbol: int  # Symbols from this number on were made in it.
    caller: tuple[Context, Operation]


class Interpreter:
    def __init__(
        self, module: Operation, symbols: Symbols, state: State, schedule_of: Callable[[Block], Schedule]
    ) -> None:
        self.state = state
        self.symbols = symbols
        functions = {name for op in (module, *module.body) if op.name == module.name for name in symbols.table(op)}
        self._may_call = cache(partial(may_call, symbol_names=functions))
        self._schedule_of = schedule_of
        self._entered: set[Block] = set()
        self._examined: dict[tuple[Operation, tuple[Tensor, ...]], _Examined] = {}
        self._running: set[Operation] = set()
        self._sizes: dict[Hashable, Polynomial] = {}
        self._allowance = _SPARE_VISITS

    @property
    def is_exhausted(self) -> bool:
        return self._allowance < 0

    def allow(self, cost: int) -> None:
        self._allowance += _VISITS * cost

    def forget_calls(self) -> None:
        """What a function does to the state depends on the role of the entry point that runs it."""
        self._examined.clear()

    def size(self, key: Hashable, is_dimension: bool = True) -> Polynomial:
        """A symbol. A key always gives the same one, so that examining a loop again changes nothing by itself."""
        if key not in self._sizes:
            self._sizes[key] = Polynomial.of(Symbol(len(self._sizes), "", is_dimension))
        return self._sizes[key]

    def call(
        self, caller: Context, op: Operation, function: Operation, arguments: Sequence[Tensor]
    ) -> Task[tuple[Context, Sequence[Tensor]]]:
        """The callee's context and results. A recursive call has unknown arguments and results."""
        key = function, tuple(arguments)
        if function in self._running or (self.is_exhausted and key not in self._examined):
            key = function, ()
        if key not in self._examined:
            self._examined[key] = _Examined(
                Context(function, is_vague=len(key[1]) < len(arguments)), len(self._sizes), (caller, op)
            )
            yield self.function(self._examined[key].context, key[1])
        context, first_symbol, first_caller = self._examined[key]
        if first_caller == (caller, op):
            return context, context.returned

        def of_this_call(size: Polynomial) -> Size:
            is_outer = all(symbol.name or symbol.number < first_symbol for symbol in size.symbols())
            return size if is_outer else self.size((caller, op, size), is_dimension=is_nonnegative(size))

        return context, [substituted(each, of_this_call) for each in context.returned]

    def function(self, context: Context, arguments: Sequence[Tensor]) -> Task[None]:
        is_outermost = context.function not in self._running
        self._running.add(context.function)
        context.returned = yield self.region(context, context.function.regions[0], arguments)
        context.is_faulty = bool(context.conflicts) or any(callee.is_faulty for _, callee in context.calls())
        if is_outermost:
            self._running.remove(context.function)

    def region(self, context: Context, blocks: Sequence[Block], arguments: Sequence[Tensor]) -> Task[list[Tensor]]:
        """What the region returns or yields. Only the types say anything of the arguments of a later block."""
        exits = []
        for block in blocks:
            given = chain(arguments if block is blocks[0] else (), repeat(UNKNOWN))
            for value, tensor in zip(without_controls(block.arguments), given, strict=False):
                self.define(context, value, by_type(value) if tensor == UNKNOWN else tensor)
            schedule = self._schedule_of(block)
            if block not in self._entered:
                self._entered.add(block)
                self.allow(schedule.cost)
            yield from self.run(context, schedule, {})
            if block.last and not block.last.successors:
                exits.append([context.tensors.get(value, UNKNOWN) for value in data_operands(block.last)])
        return exits[0] if len(exits) == 1 else [join_all(each) for each in zip(*exits, strict=False)]

    def run(self, context: Context, schedule: Schedule, fed: Mapping[Value, Tensor]) -> Task[None]:
        """Go through the steps until no V1 loop carries anything new to its next iteration."""
        for value in schedule.back_edges:
            context.tensors.pop(value, None)
        for value, tensor in fed.items():
            self.define(context, value, tensor, is_fed=True)
        for round in range(0 if self.is_exhausted else control_flow.MOST_ROUNDS):
            before = switches.carried(context, schedule)
            yield from self._round(context, schedule, fed)
            if round == 0:
                context.after_one_iteration.update((each, context.tensors[each]) for each in schedule.back_edges)
            if switches.carried(context, schedule) == before:
                return
        unknown = dict.fromkeys(schedule.back_edges, UNKNOWN)
        context.tensors.update(unknown)
        context.dead.difference_update(unknown)
        yield from self._round(context, schedule, {**fed, **unknown})

    def _round(self, context: Context, schedule: Schedule, fed: Mapping[Value, Tensor]) -> Task[None]:
        self._allowance -= schedule.cost
        tensor_of, unknowns = context.tensors.get, repeat(UNKNOWN)
        for step in schedule.steps:
            op, kind, operands, results = step
            given = [*map(tensor_of, operands, unknowns)]
            if schedule.has_switch:
                switches.mark_dead(context, step, given, fed)
            found: Sequence[Tensor]
            if op.regions or self._may_call(op.name) or (not kind.transfer and control_flow.holds_function(op)):
                found = yield from control_flow.examine(self, context, step, given)
            elif "merge" in kind.traits:
                found = switches.merge(context, step)
            else:
                found = self._transfer(context, step, given)
            context.ops[op] = None
            for index, value in enumerate(results):
                if value not in fed:
                    self.define(context, value, found[index] if index < len(found) else UNKNOWN)

    def _transfer(self, context: Context, step: Step, operands: Sequence[Tensor]) -> Sequence[Tensor]:
        op, kind, _, results = step
        if kind.transfer is None:
            if op_def(kind.type) is None and not is_terminator(op):
                self.state.escape(operands)
            return by_record(op, results) or list(map(by_type, results))
        if context.conflicts or context.demands:
            context.conflicts.pop(op, None)
            context.demands.pop(op, None)
        if results and results[0].type == UNTYPED:  # This one value may stand for several results.
            return ()
        node = Node(op, kind.type, operands, results, self.state, lambda name: self.size((context, op, name)))
        try:
            found = kind.transfer(node)
        except Conflict as conflict:
            context.conflicts[op] = str(conflict)
            return ()
        except NotInferred:
            return ()
        if node.demands:
            context.demands[op] = node.demands
        return (found,) if isinstance(found, Tensor) else found

    def define(self, context: Context, value: Value, tensor: Tensor, is_fed: bool = False) -> None:
        """Record a value, with a symbol for each unknown dimension, and for each unknown one of a few integers."""
        shape, (stated, is_index) = tensor.shape, _type_traits(value.type)
        if stated is not None and stated != shape and not is_fed:
            shape = narrowed(shape, stated)
        if shape is not None:
            if len(shape) > MOST_DIMENSIONS:
                tensor, shape = UNKNOWN, None
            elif None in shape and not tensor.cells:  # A reference may change its shape between two uses.
                shape = tuple(
                    self.size((context, value, axis)) if size is None else size for axis, size in enumerate(shape)
                )
        if shape is not tensor.shape:
            tensor = tensor._replace(shape=shape)
        if is_index and shape is not None and len(shape) < 2 and (not tensor.elements or None in tensor.elements):
            tensor = self._with_named_elements(context, value, tensor)
        if self.state.overwritten_types and element_type(value.type) in self.state.overwritten_types:
            tensor = tensor._replace(elements=())
        context.tensors[value] = tensor

    def _with_named_elements(self, context: Context, value: Value, tensor: Tensor) -> Tensor:
        listed = tensor.listed
        if listed is None or len(listed) > _MOST_NAMED_ELEMENTS or tensor.cells:
            return tensor
        named = [
            self.size((context, value, "element", index), is_dimension=False) if each is None else each
            for index, each in enumerate(listed)
        ]
        return with_elements(tensor.shape, named)


@lru_cache(maxsize=4096)
def _type_traits(type: str) -> tuple[Shape, bool]:
    """Its shape, and whether its elements can be sizes."""
    return type_shape(type), type.endswith(_INDEX_TYPES)
