"""A computation as a graph of terms, which has no names, no calls that can be inlined, and no order of its own."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from tfacts.ir.core import Block, Operation, Value


class Slot(NamedTuple):
    """What a checksum leaves open, for the rules to compare; see `computation_key` and `computation_data`."""

    role: str
    name: str  # It may hold counters, so it only breaks ties.
    value: Value | None = None
    type: str = ""


class Term:
    """One without a `label` is transparent: it is its one operand, if it has any, once its `waits` have run."""

    __slots__ = ("is_literal", "label", "loops_from", "op", "operands", "slot", "state", "waits")

    def __init__(self, label: str | None = None, operands: Sequence[Term] = (), waits: Sequence[Term] = ()) -> None:
        self.label = label
        self.operands = operands
        self.waits = waits
        self.op: Operation | None = None
        self.is_literal = False  # It is written out at each use, so it does not matter whether uses share it.
        self.loops_from: int | None = None  # The operands from this one on may lead back to it.
        self.slot: Slot | None = None
        self.state: Hashable = None  # the name of the resource, if this is a handle


Key: TypeAlias = Value | Operation | Block
Lazy: TypeAlias = Callable[[], Term]


class Frame:
    """One run of a function or graph. Its ops run only within `scope`, such as a branch, and after `start`."""

    def __init__(self, scope: Sequence[Term] = (), start: Sequence[Term] = ()) -> None:
        self.scope = scope
        self.start = start
        self.terms: dict[Key, Term] = {}
        self.results: dict[Operation, list[Lazy]] = {}  # of each op that is inlined
        self.previous: dict[Operation, Operation] = {}  # in a block that runs in order, the last op with an effect


class Roots(NamedTuple):
    outputs: Sequence[tuple[str, Term]]  # with their keys
    targets: Sequence[Term]
    strays: Sequence[Term]  # Nothing need wait for these, and TensorFlow may run them all the same.

    def all(self) -> list[Term]:
        return [*(term for _, term in self.outputs), *self.targets, *self.strays]


# What loading does, by the `state` that it does it to. Under None is what may concern any signature.
Loading: TypeAlias = Mapping[Hashable, Sequence[Term]]


class OverBudget(Exception):
    pass


class Budget:
    def __init__(self, steps: int) -> None:
        self._steps = steps

    def spend(self, steps: int = 1) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise OverBudget


def literal(label: str, slot: Slot | None = None) -> Term:
    term = Term(label)
    term.is_literal, term.slot = True, slot
    return term


def resolve(term: Term, budget: Budget) -> tuple[Term, list[Term]]:
    """The term that this one is a copy of, and what the copies wait for."""
    waits: list[Term] = []
    seen: set[Term] = set()  # A broken graph may have a cycle of copies.
    while term.label is None and term.operands and term not in seen:
        seen.add(term)
        waits += term.waits
        term = term.operands[0]
    budget.spend(1 + len(seen) + len(waits))
    return term, waits


def reach(starts: Iterable[Term], budget: Budget, *, through_ops: bool) -> Iterator[Term]:
    """The labelled terms that the starts need: all of them, or only the nearest."""
    pending = list(dict.fromkeys(starts))
    seen = set(pending)
    while pending:
        term = pending.pop()
        if term.label is not None:
            yield term
            if not through_ops:
                continue
        budget.spend(1 + len(term.waits))
        for earlier in (*term.operands, *term.waits):
            if earlier not in seen:
                seen.add(earlier)
                pending.append(earlier)
