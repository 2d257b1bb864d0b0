"""Hashes a graph of terms in an order that depends on its structure alone.

Each term is numbered as it is first met, and written with the numbers of its operands. So equal checksums mean equal
graphs, cycles and all. Only what a term waits for has no order; a tie there can at worst tell two equal graphs apart.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Hashable, Iterable, Sequence
from hashlib import sha256
from typing import NamedTuple

from tfacts.facts.computations import effects
from tfacts.facts.computations.ranks import Ranks, natural
from tfacts.facts.computations.terms import Budget, Loading, Roots, Slot, Term, reach, resolve
from tfacts.ir.graph_nodes import name_of
from tfacts.ir.structure import is_terminator, kind_of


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
        self._ranks = Ranks(self._numbers, self._first_uses)

    def write(self, roots: Roots) -> Computation:
        ops = [
            term.op for term in reach(roots.all(), self._budget, through_ops=True) if term.op and not term.is_literal
        ]
        # Where nothing changes state, control edges only say which ops run.
        is_ordered = any(map(effects.orders_others, ops))
        targets, outputs, ranks = list(roots.targets), list(roots.outputs), Ranks({}, {})
        if len(outputs) > 1:
            outputs.sort(key=lambda each: (ranks.of(each[1]).code, natural(each[0])))
        for key, output in outputs:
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
                if term not in self._numbers and not (term.op and effects.has_trait(term.op, "infallible")):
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
            terms.sort(key=lambda term: (*self._ranks.of(term), natural(name_of(term.op)) if term.op else ()))
        return terms

    def _put(self, line: str) -> None:
        self._hash.update(f"{line}\n".encode("utf-8", "surrogateescape"))
