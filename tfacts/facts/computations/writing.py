"""Hashes a graph of terms in an order that depends on its structure alone.

Each term is numbered as it is first met, and written with the numbers of its operands. So equal checksums mean equal
graphs, cycles and all. Only what a term waits for has no order; a tie there can at worst tell two equal graphs apart.
"""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple
from zlib import crc32

from tfacts.facts.computations import spelling
from tfacts.facts.computations.terms import Budget, Loading, Roots, Slot, Term, reach, resolve
from tfacts.ir.structure import is_terminator, kind_of
from tfacts.support.graphs import post_order

_MOST_NAMES = 4


class Computation(NamedTuple):
    checksum: str
    slots: Sequence[Slot]
    ops: Counter[str]  # what a request runs, by type, with each call inlined and without constants and copies


class Writer:
    def __init__(self, loading: Loading, budget: Budget) -> None:
        self._loading = loading
        self._budget = budget
        self._hash = sha256()
        self._numbers: dict[Term, int] = {}
        self._first_uses: dict[Slot, int] = {}
        self._slots: list[Slot] = []
        self._states: deque[Hashable] = deque([None])
        self._unwritten: deque[Term] = deque()
        self._waits: deque[tuple[str, Sequence[Term]]] = deque()  # each with the place that waits
        self._ranks = _Ranks(self._numbers, self._first_uses)

    def write(self, roots: Roots) -> Computation:
        ops = [
            term.op for term in reach(roots.all(), self._budget, through_ops=True) if term.op and not term.is_literal
        ]
        # Where nothing changes state, control edges only say which ops run.
        is_ordered = any(map(spelling.orders_others, ops))
        targets, ranks = list(roots.targets), _Ranks({}, {})
        for key, output in sorted(roots.outputs, key=lambda each: (ranks.of(each[1])[0], _natural(each[0]))):
            self._slots.append(Slot("output", key))
            term, waits = resolve(output, self._budget)
            self._put(f"output {self._mention(term)}")
            targets += waits
        for title, terms in (("target", targets), ("stray", roots.strays)):
            self._write_unordered(title, terms, is_ordered)
        self._write_loading()
        kinds = (kind_of(op.name) for op in ops if not op.name.startswith("tf_executor.") and not is_terminator(op))
        return Computation(
            self._hash.hexdigest()[:32], self._slots, Counter(each.removeprefix("tf.") for each in kinds)
        )

    def _write_unordered(self, title: str, terms: Sequence[Term], is_ordered: bool) -> None:
        """Write the terms that nothing else has needed."""
        self._drain(is_ordered)
        while terms or self._waits:
            terms, self._waits = [*terms, *(term for _, waits in self._waits for term in waits)], deque()
            for term in self._sorted(terms):
                if term not in self._numbers and not (term.op and spelling.has_trait(term.op, "infallible")):
                    self._put(f"{title} {self._mention(term)}")
                    self._drain(is_ordered)
            terms = ()

    def _write_loading(self) -> None:
        done = set()
        while self._states:
            if (state := self._states.popleft()) not in done:
                done.add(state)
                for step in self._sorted(self._loading.get(state, ())):
                    self._put(f"load {self._mention(step)}")
                    self._drain(is_ordered=True)

    def _drain(self, is_ordered: bool) -> None:
        self._write_terms()
        while is_ordered and self._waits:
            place, waits = self._waits.popleft()
            awaited = self._sorted(waits)
            for term in awaited:
                self._mention(term)
                self._write_terms()
            if awaited:
                self._put(f"{place} waits for {sorted(self._numbers[each] for each in awaited)}")

    def _write_terms(self) -> None:
        while self._unwritten:
            term = self._unwritten.popleft()
            number, mentions = self._numbers[term], []
            if term.waits:
                self._waits.append((str(number), term.waits))
            for index, operand in enumerate(term.operands if term.label else ()):
                original, waits = resolve(operand, self._budget)
                mentions.append(self._mention(original))
                if waits:
                    self._waits.append((f"operand {index} of {number}", waits))
            self._put(f"{number} = {term.label!r} {mentions}")

    def _mention(self, term: Term) -> int | str | None:
        if term.state is not None:
            self._states.append(term.state)
        if term.slot:
            self._first_uses.setdefault(term.slot, len(self._slots))
            self._slots.append(term.slot)
        if term.is_literal:
            return term.label
        if term not in self._numbers:
            self._numbers[term] = len(self._numbers)
            self._unwritten.append(term)
        return self._numbers[term]

    def _sorted(self, waits: Iterable[Term]) -> list[Term]:
        terms = [term for term in reach(waits, self._budget, through_ops=False) if not term.is_literal]
        if len(terms) > 1:
            terms.sort(
                key=lambda term: (*self._ranks.of(term), _natural(spelling.node_name(term.op)) if term.op else ())
            )
        return terms

    def _put(self, line: str) -> None:
        self._hash.update(f"{line}\n".encode("utf-8", "surrogateescape"))


class _Edges(dict[Term, Sequence[Term]]):
    def __init__(self, operands: Callable[[Term], Sequence[Term]]) -> None:
        self._operands = operands

    def __missing__(self, term: Term) -> Sequence[Term]:
        return self._operands(term)


class _Ranks:
    """Orders terms by a hash of what they compute, and then by the names of a few slots that they use."""

    def __init__(self, numbers: Mapping[Term, int], first_uses: Mapping[Slot, int]) -> None:
        self._numbers = numbers
        self._first_uses = first_uses
        self._ranks: dict[Term, tuple[int, tuple[Sequence[str], ...]]] = {}
        self._seen: set[Term] = set()

    def _operands(self, term: Term) -> Sequence[Term]:
        return () if term in self._numbers else term.operands[: term.loops_from]

    def of(self, start: Term) -> tuple[int, tuple[Sequence[str], ...]]:
        for term in post_order(_Edges(self._operands), start, self._seen):
            ranks = [self._ranks.get(each, (0, ())) for each in self._operands(term)]
            number = self._first_uses.get(term.slot) if term.slot else self._numbers.get(term)
            text = repr((term.label, number, [code for code, _ in ranks]))
            names = [_natural(term.slot.name)] if term.slot else [name for _, each in ranks for name in each]
            is_copy = term.label is None and ranks
            self._ranks[term] = ranks[0] if is_copy else (crc32(text.encode()), tuple(names[:_MOST_NAMES]))
        return self._ranks[start]


def _natural(name: str) -> Sequence[str]:
    """Keeps `dense`, `dense_9` and `dense_10` in the order in which they were made."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"_?([0-9]+)|/", name) if part]
