"""Runs the rules of one stratum until they add nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from tfacts.datalog.engine.budget import STRIDE, Budget
from tfacts.datalog.engine.choices import Ask
from tfacts.datalog.engine.costs import measured
from tfacts.datalog.engine.growing import Growing
from tfacts.datalog.engine.linking import Namespace, link
from tfacts.datalog.engine.prepared import PreparedRule
from tfacts.datalog.engine.syntax import Rule

if TYPE_CHECKING:
    from tfacts.datalog.engine.database import Database


class _Variant:
    """A recursive rule in which one atom, the driver, ranges over the rows that it has not yet seen."""

    def __init__(self, rule: PreparedRule, driver: int, source: Growing, head: Growing) -> None:
        self.rule = rule
        self.driver = driver
        self.source = source.rows
        self.head = head
        self.seen = 0
        self.run: Callable[[int, int], int] | None = None


class Fixpoint:
    """The database has the lower strata. `written` gives a rule itself, which only new code and proofs need."""

    def __init__(
        self,
        database: Database,
        growing: Mapping[str, Growing],
        written: Callable[[PreparedRule], Rule],
        budget: Budget,
        proofs: bool,
    ) -> None:
        self._database = database
        self._growing = growing
        self._written = written
        self._budget = budget
        self._proofs = proofs
        self._namespaces: list[Namespace] = []

    def run(self, rules: Iterable[PreparedRule]) -> None:
        growing, variants = self._growing, []
        try:
            for rule in rules:
                if rule.drivers:
                    head = growing[rule.relation]
                    variants += [_Variant(rule, driver, growing[source], head) for driver, source in rule.drivers]
                elif self._database.has_rows(rule.complete):
                    self._measured(rule, self._fire_once)(rule)
            if variants:
                for relation in growing.values():
                    relation.rows += relation.members
                    relation.update_indexes()
                self._iterate(variants)
        finally:
            for namespace in self._namespaces:  # Break the reference cycles, which would keep relations alive.
                namespace.clear()

    def _measured(self, rule: PreparedRule, work: Callable[..., Any]) -> Callable[..., Any]:
        return measured((rule.at, rule.relation), self._growing[rule.relation].members, work)

    def _compile(self, rule: PreparedRule, driver: int | None) -> Callable[..., Any]:
        rows_of = self._database.selected
        code = rule.code(driver, self._proofs, rows_of, partial(self._generate, rule, driver))
        self._namespaces.append(namespace := link(code, rule.places, rows_of, self._growing, self._budget))
        if self._proofs:
            namespace["rule"] = self._written(rule)
        function: Callable[..., Any] = namespace["f0"]
        return function

    def _generate(self, rule: PreparedRule, driver: int | None, ask: Ask) -> bytes:
        from tfacts.datalog.engine.compiler import generate  # Most runs find all their code in the cache.

        return generate(self._written(rule), driver, self._growing, self._database.program, ask, self._proofs)

    def _fire_once(self, rule: PreparedRule) -> None:
        members = self._growing[rule.relation].members
        if rule.fact is not None:
            members.setdefault(rule.fact, (self._written(rule),) if self._proofs else None)
        else:
            self._compile(rule, None)(members)
            self._budget.check_rows(rule.at)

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
                            self._budget.check_rows(variant.rule.at)
        if last:
            self._budget.check_rows(last.rule.at)

    def _prepare(self, variant: _Variant) -> Callable[[int, int], int]:
        rule, source = variant.rule, variant.source
        if not all(self._growing[name].rows for _, name in rule.drivers):
            return lambda seen, stop: len(source)  # If the empty atom gets rows, its own variant joins them with these.
        if not self._database.has_rows(rule.complete):
            variant.run = lambda seen, stop: len(source)
            return variant.run
        function = self._measured(rule, self._compile)(rule, variant.driver)
        run = partial(function, variant.head.members, variant.head.rows.append, source)
        variant.run = self._measured(rule, run)
        return variant.run
