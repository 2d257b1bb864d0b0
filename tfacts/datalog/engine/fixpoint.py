"""Runs the rules of one stratum until they add nothing."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import partial
from types import CodeType
from typing import Any

from tfacts.datalog.engine.budget import STRIDE, Budget
from tfacts.datalog.engine.compiler import generate
from tfacts.datalog.engine.costs import measured
from tfacts.datalog.engine.planner import RowsOf
from tfacts.datalog.engine.relation import Relation, bare
from tfacts.datalog.engine.syntax import Atom, Constant, Rule, positive_atoms


class _Variant:
    """A recursive rule in which one atom, the driver, ranges over the rows that it has not yet seen."""

    def __init__(self, rule: Rule, driver: Atom, growing: Mapping[str, Relation]) -> None:
        self.rule = rule
        self.driver = driver
        self.source = growing[driver.relation].rows
        self.head = growing[rule.head.relation]
        self.seen = 0
        self.run: Callable[[int, int], int] | None = None


class Fixpoint:
    """`selection` gives the rows for an atom of a lower stratum, and evaluates that if it is not among the `known`."""

    def __init__(
        self,
        growing: Mapping[str, Relation],
        selection: RowsOf,
        known: Container[str],
        budget: Budget,
        compile_text: Callable[[str], CodeType],
        proofs: bool,
    ) -> None:
        self._growing = growing
        self._selection = selection
        self._known = known
        self._budget = budget
        self._proofs = proofs
        self._compile_text = compile_text
        self._namespaces: list[dict[str, Any]] = []

    def run(self, rules: Iterable[Rule]) -> None:
        variants = []
        try:
            for rule in rules:
                drivers = [atom for atom in positive_atoms(rule) if atom.relation in self._growing]
                variants += [_Variant(rule, driver, self._growing) for driver in drivers]
                if not drivers:
                    self._measured(rule, self._fire_once)(rule)
            for relation in self._growing.values():
                relation.rows += relation.members
                relation.update_indexes()
            self._iterate(variants)
        finally:
            for namespace in self._namespaces:  # Break the reference cycles, which would keep relations alive.
                namespace.clear()
        for relation in self._growing.values():
            relation.complete(self._proofs)

    def _measured(self, rule: Rule, work: Callable[..., Any]) -> Callable[..., Any]:
        return measured((rule.head.at, rule.head.relation), self._growing[rule.head.relation].members, work)

    def _rows_of(self, atom: Atom) -> Relation:
        return self._growing[atom.relation] if atom.relation in self._growing else self._selection(atom)

    def _can_fire(self, rule: Rule) -> bool:
        """Evaluates what the positive atoms need, but only until one of them has no row."""
        waiting = positive_atoms(rule)
        while waiting:
            at_hand = (atom for atom in waiting if atom.relation in self._known or atom.relation in self._growing)
            atom = next(at_hand, waiting[0])
            if not self._rows_of(atom).rows:
                return False
            waiting = [other for other in waiting if other is not atom]
        return True

    def _compile(self, rule: Rule, driver: Atom | None) -> Callable[..., Any] | None:
        if not self._can_fire(rule):
            return None
        text, namespace = generate(rule, driver, self._rows_of, self._budget, self._proofs)
        self._namespaces.append(namespace)
        exec(self._compile_text(text), namespace)
        function: Callable[..., Any] = namespace["f0"]
        return function

    def _fire_once(self, rule: Rule) -> None:
        members = self._growing[rule.head.relation].members
        if not rule.body:
            row = bare([term.value for term in rule.head.arguments if isinstance(term, Constant)])
            members.setdefault(row, (rule,) if self._proofs else None)
        elif run := self._compile(rule, None):
            run(members)
            self._budget.check_rows(rule.head.at)

    def _iterate(self, variants: Sequence[_Variant]) -> None:
        """Semi-naive evaluation. With proofs it goes round by round, so that a first derivation is a short one."""
        unchecked, last, is_busy = 0, None, True
        while is_busy:
            is_busy = False
            ends = {variant: len(variant.source) for variant in variants} if self._proofs else None
            for variant in variants:
                if variant.seen < len(variant.source):
                    is_busy, size = True, len(variant.head.rows)
                    stop = min(ends[variant], variant.seen + STRIDE) if ends else variant.seen + STRIDE
                    variant.seen = (variant.run or self._prepare(variant))(variant.seen, stop)
                    if added := len(variant.head.rows) - size:
                        variant.head.update_indexes()
                        unchecked, last = unchecked + added, variant
                        if unchecked >= STRIDE:
                            unchecked = 0
                            self._budget.check_rows(variant.rule.head.at)
        if last:
            self._budget.check_rows(last.rule.head.at)

    def _prepare(self, variant: _Variant) -> Callable[[int, int], int]:
        function = self._measured(variant.rule, self._compile)(variant.rule, variant.driver)
        if function is None:  # An atom is empty. If it gets rows later, its own variant joins them with these.
            return lambda seen, stop: len(variant.source)
        run = partial(function, variant.head.members, variant.head.rows.append, variant.source)
        variant.run = self._measured(variant.rule, run)
        return variant.run
