"""Calls, branches and loops, whether their bodies are functions or regions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tfacts.inference.contexts import Callee, Context
from tfacts.inference.schedule import Step
from tfacts.inference.stated import by_record, recorded_shapes
from tfacts.inference.tasks import Task
from tfacts.inference.tensors import SCALAR, UNKNOWN, Tensor, join, join_all
from tfacts.inference.transfers.datasets import dataset_of, element_of, lasting
from tfacts.ir.attributes import as_array, as_sizes, symbol_paths
from tfacts.ir.calls import calls
from tfacts.ir.core import Block, Operation, Region
from tfacts.ir.structure import FUNCTIONS, data_operands, data_results, without_controls

if TYPE_CHECKING:
    from tfacts.inference.interpreter import Interpreter

MOST_ROUNDS = 12  # A loop whose values have not settled by then gets unknown ones.
_MAPS = ("MapDataset", "ParallelMapDataset", "ParallelMapDatasetV2")
_FOLDS_DATASET = ("ReduceDataset", "ScanDataset")

Body = Operation | Region | None  # None for a function that the module lacks


def holds_function(op: Operation) -> bool:
    return any(map(symbol_paths, op.shared_attributes.values()))


def examine(
    interpreter: Interpreter, context: Context, step: Step, operands: Sequence[Tensor]
) -> Task[Sequence[Tensor]]:
    op = step.op
    flow = _Flow(interpreter, context, op)
    called = list(calls(op, interpreter.symbols))
    bodies: list[Body] = [*op.regions, *(each.callee for each in called)]
    passed = operands[called[0].operands.start : called[0].operands.stop] if called else ()
    is_direct = bool(called) and not called[0].attribute  # The node is named after its function.
    type = "" if is_direct else step.kind.type.removesuffix("Region")
    if type in ("If", "Case") and operands:
        return (yield from flow.branch(bodies, _taken_branch(type, operands[0], len(bodies)), passed))
    if type == "While" and len(bodies) == 2:
        return (yield from flow.loop(bodies[0], bodies[1], operands))
    if type == "For" and len(bodies) == 1:
        return (yield from flow.iterate(bodies[0], [SCALAR], operands[3:]))
    if type == "BatchFunction":
        return (yield from flow.batch(bodies[0], operands))
    if len(bodies) == 1 and (called or "wraps-region" in step.kind.traits):
        return (yield from flow.enter(bodies[0], passed))
    named = (
        interpreter.symbols.resolve(op, path) for text in op.shared_attributes.values() for path in symbol_paths(text)
    )
    bodies = [*op.regions, *(each for each in named if each and each.name in FUNCTIONS)]
    if len(bodies) == 1 and operands and ("maps-dataset" in step.kind.traits or type in _FOLDS_DATASET):
        return (yield from flow.on_elements(type, bodies[0], operands))
    for body in bodies:
        yield from flow.enter(body, ())
    return by_record(op, step.results)


def merged_operands(op: Operation) -> int:
    """How many operands of a `BatchFunction`, from the first on, are merged with those of other requests."""
    segments = as_sizes(op.shared_attributes.get("operandSegmentSizes"))
    return segments[0] if segments else len(as_array(op.shared_attributes.get("Tin"))) or len(data_operands(op))


def truth_of(condition: Tensor) -> bool | None:
    """A condition that is no scalar is true if it has any element."""
    return bool(condition.splat) if condition.shape == () and isinstance(condition.splat, int | float) else None


def _taken_branch(type: str, selector: Tensor, branches: int) -> int | None:
    if type == "If":
        return None if (truth := truth_of(selector)) is None else int(not truth)
    index = selector.splat
    return (index if 0 <= index < branches else branches - 1) if isinstance(index, int) else None


def _stand_ins(body: Body) -> set[int]:
    """The results that a branch gives as a `tf.FakeParam`. Nothing may read those, so only the other branches count."""
    end = body.body.last if isinstance(body, Operation) and body.regions[0] else None
    returned = enumerate(end.operands if end and end.name == "func.return" else ())
    return {index for index, value in returned if getattr(value.owner, "name", "") == "tf.FakeParam"}


def _inside(region: Region) -> list[Operation | Block]:
    return [*region, *(inner for block in region for op in block for inner in op.walk())]


class _Flow:
    """One op that runs bodies, in one context."""

    def __init__(self, interpreter: Interpreter, context: Context, op: Operation) -> None:
        self._interpreter = interpreter
        self._context = context
        self._op = op
        self._callees = context.callees[op] = []

    def enter(self, body: Body, arguments: Sequence[Tensor], is_taken: bool = True) -> Task[Sequence[Tensor]]:
        results: Sequence[Tensor] = ()
        if not body or (isinstance(body, Operation) and not body.regions[0]):
            self._interpreter.state.escape(arguments)
        elif isinstance(body, Operation):
            callee, results = yield from self._interpreter.call(self._context, self._op, body, arguments)
            self._callees.append(Callee(callee, is_taken))
        else:
            if body[0] in self._context.dead:
                self._context.dead.difference_update(_inside(body))
            results = yield self._interpreter.region(self._context, body, arguments)
            if not is_taken or self._op in self._context.dead:
                self._context.dead.update(_inside(body))
        return results

    def branch(self, bodies: Sequence[Body], taken: int | None, arguments: Sequence[Tensor]) -> Task[Sequence[Tensor]]:
        outcomes = []
        for index, body in enumerate(bodies):
            results = yield from self.enter(body, arguments, taken in (None, index))
            if taken in (None, index):
                stand_ins = _stand_ins(body)
                outcomes.append([(each, index in stand_ins) for index, each in enumerate(results)])
        return [
            join_all([tensor for tensor, is_stand_in in given if not is_stand_in] or [UNKNOWN])
            for given in zip(*outcomes, strict=False)
        ]

    def loop(self, condition: Body, body: Body, start: Sequence[Tensor]) -> Task[Sequence[Tensor]]:
        verdict = () if self._interpreter.is_exhausted else (yield from self.enter(condition, start))
        entered = self._context.entered_loops
        (entered.add if verdict and truth_of(verdict[0]) else entered.discard)(self._op)
        if len(verdict) != 1:  # A region's condition may pass new values on.
            start = [UNKNOWN] * len(start)
        elif truth_of(verdict[0]) is False:
            self._note_first_iteration((yield from self.enter(body, start, is_taken=False)))
            return start
        self._callees.clear()
        state = yield from self.iterate(body, [], start)
        yield from self.enter(condition, state)
        return state

    def iterate(self, body: Body, counter: Sequence[Tensor], start: Sequence[Tensor]) -> Task[Sequence[Tensor]]:
        """What holds of a loop's values after any number of iterations."""
        state = list(start)
        faulty: list[Callee] = []  # A conflict in the first iteration would be hidden by the unknowns that it causes.
        for round in range(MOST_ROUNDS + 1):
            if round == MOST_ROUNDS or (self._interpreter.is_exhausted and not isinstance(body, Operation)):
                state = [UNKNOWN] * len(state)
            self._callees[:] = faulty
            results = yield from self.enter(body, [*counter, *state])
            if round == 0:
                self._note_first_iteration(results)
            widened = list(map(join, state, results)) if len(results) == len(state) else [UNKNOWN] * len(state)
            if widened == state:
                break
            if round == 0:
                faulty = [each for each in self._callees if each.context.is_faulty]
            state = widened
        return state

    def _note_first_iteration(self, results: Sequence[Tensor]) -> None:
        self._context.after_one_iteration.update(zip(data_results(self._op), results, strict=False))

    def on_elements(self, type: str, body: Body, operands: Sequence[Tensor]) -> Task[Sequence[Tensor]]:
        """The function gets the state if there is one, an element of the dataset, and what it captures."""
        attributes, element = self._op.attributes, element_of(operands[0])
        state, captures = (len(as_array(attributes.get(name))) for name in ("Tstate", "Targuments"))
        captured = [lasting(each) for each in operands[1 + state : 1 + state + captures]]
        taken = len(without_controls(body.body.arguments)) if isinstance(body, Operation) and body.regions[0] else 0
        own = taken - len(captured)
        given = [*[UNKNOWN] * state, *element] if state + len(element) == own else [UNKNOWN] * own
        results = yield from self.enter(body, [*given, *captured])
        if type == "ReduceDataset":  # It checks its results against these.
            return list(map(Tensor, recorded_shapes(attributes.get("output_shapes"))))
        return [dataset_of(element if type == "FilterDataset" else results if type in _MAPS else ())]

    def batch(self, body: Body, operands: Sequence[Tensor]) -> Task[Sequence[Tensor]]:
        """The function sees the rows of several requests, and each request gets its own rows back."""
        count = merged_operands(self._op)
        rows = self._interpreter.size((self._context, self._op))
        merged = [Tensor((rows, *each.shape[1:])) if each.shape else UNKNOWN for each in operands[:count]]
        results = yield from self.enter(body, [*merged, *operands[count:]])
        own = operands[0].shape[0] if operands and operands[0].shape else None
        return [Tensor((own, *each.shape[1:])) if each.shape else UNKNOWN for each in results]
