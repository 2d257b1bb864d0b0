"""Calls, branches and loops as terms. Each argument is replaced by what it is given, so its position does not count."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from tfacts.facts.computations import spelling
from tfacts.facts.computations.effects import has_trait
from tfacts.facts.computations.library import returned
from tfacts.facts.computations.terms import Frame, Lazy, Term
from tfacts.ir.core import Operation, Value
from tfacts.ir.structure import data_operands, kind_of

if TYPE_CHECKING:
    from tfacts.facts.computations.expansion import Expansion

# What has run once the op has, and its results.
_Inlined = tuple[list[Term], list[Lazy]]


def inline(expansion: Expansion, frame: Frame, op: Operation, callees: Sequence[Operation]) -> _Inlined:
    operands = [partial(expansion.term, frame, each) for each in data_operands(op)]
    start = [Term(waits=[*frame.start, *expansion.waits(frame, op)])]
    inner = Frame([Term("compiled", frame.scope)] if spelling.is_compiled(op, *callees) else frame.scope, start)
    if kind_of(op.name) == "tf.While":
        return _loop(expansion, inner, op, callees, operands)
    if has_trait(op, "branches"):
        return _branches(expansion, inner, op, callees, operands)
    done = expansion.enter(callees[0], inner, operands)
    return [done], [partial(expansion.term, inner, each) for each in returned(callees[0])]


def _branches(
    expansion: Expansion, around: Frame, op: Operation, callees: Sequence[Operation], operands: Sequence[Lazy]
) -> _Inlined:
    choice = Term(kind_of(op.name), [operands[0](), *around.scope])
    choice.op = op
    frames = [Frame([Term(f"branch {at} of {len(callees)}", [choice])], around.start) for at in range(len(callees))]

    def result(values: Sequence[Value]) -> Term:
        return Term("chosen", [choice, *(expansion.term(*each) for each in zip(frames, values, strict=True))])

    done = [expansion.enter(callee, frame, operands[1:]) for callee, frame in zip(callees, frames, strict=True)]
    return done, [partial(result, each) for each in zip(*map(returned, callees), strict=True)]


def _loop(
    expansion: Expansion, around: Frame, op: Operation, callees: Sequence[Operation], initial: Sequence[Lazy]
) -> _Inlined:
    """A loop variable's operands are its loop, its first value and its next one."""
    condition, body = callees
    loop = Term(f"loop {op.attributes.get('parallel_iterations', '10 : i64')}")
    testing, repeating = (Frame([Term(part, [loop])], around.start) for part in ("condition", "body"))
    following = returned(body)
    variables: dict[int, Term] = {}

    def variable(at: int) -> Term:
        if at not in variables:
            variables[at] = Term("variable", [loop, initial[at](), expansion.term(repeating, following[at])])
            variables[at].loops_from = 2
        return variables[at]

    def final(at: int) -> Term:
        return Term("last", [variable(at)])

    parameters = [partial(variable, at) for at in range(len(initial))]
    done = [expansion.enter(condition, testing, parameters), expansion.enter(body, repeating, parameters)]
    loop.op, loop.loops_from = op, 0
    loop.operands = [expansion.term(testing, *returned(condition)), *around.scope]
    return done, [partial(final, at) for at in range(len(initial))]
