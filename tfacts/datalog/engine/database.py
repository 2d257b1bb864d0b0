"""Evaluates a program, one stratum at a time and only as far as is asked."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from tfacts.datalog.engine.compiler import CompiledRule, compile_rule
from tfacts.datalog.engine.costs import measured
from tfacts.datalog.engine.program import Program
from tfacts.datalog.engine.relation import Relation
from tfacts.datalog.engine.syntax import Atom, Constant, Row, Rule
from tfacts.memory import collector_paused


class Derivation(NamedTuple):
    """The rule that first gave a row, and the rows that its positive atoms matched, in their written order."""

    rule: Rule
    premises: list[tuple[str, Row]]


class Database:
    """The relations of a program. `load` gives the rows of an `.input` relation, when they are first needed."""

    def __init__(self, program: Program, load: Callable[[str], Iterable[Row]], *, proofs: bool = False) -> None:
        self.program = program
        self._load = load
        self._proofs = proofs
        self._relations: dict[str, Relation] = {}

    def __getitem__(self, name: str) -> Collection[Row]:
        if not self._is_complete(name):
            with collector_paused():
                for stratum in self.program.strata_for([name]):
                    if not self._is_complete(stratum[0]):
                        self._evaluate(stratum)
        return self._relations[name].rows.keys()

    def derivation(self, name: str, row: Row) -> Derivation | None:
        """None for a row of the input. Premises are older than their row, so following them always ends."""
        if not self._proofs:
            raise ValueError("this database keeps no derivations; make it with proofs=True")
        if row not in self[name]:
            raise KeyError(row)
        if (recorded := self._relations[name].rows[row]) is None:
            return None
        rule, *rows = recorded
        return Derivation(rule, [(atom.relation, row) for atom, row in zip(_positive_atoms(rule), rows, strict=True)])

    def _is_complete(self, name: str) -> bool:
        return name in self._relations and self._relations[name].is_complete

    def _evaluate(self, stratum: tuple[str, ...]) -> None:
        for name in stratum:
            self._relations[name] = Relation()
            if name in self.program.inputs:
                step = self.program.declarations[name].at, f"input {name}"
                measured(step, self._relations[name].rows, self._read)(name)
        variants: dict[str, list[tuple[CompiledRule, str]]] = {name: [] for name in stratum}
        for name in stratum:
            for rule in filter(self._can_fire, self.program.rules[name]):
                drivers = [atom for atom in _positive_atoms(rule) if atom.relation in variants]
                step, rows = (rule.head.at, name), self._relations[name].rows
                for driver in drivers:
                    variant = measured(step, rows, compile_rule)(rule, driver, self._relations, self._proofs)
                    variants[driver.relation].append((measured(step, rows, variant), name))
                if not drivers:
                    measured(step, rows, self._fire_once)(rule)
        if any(variants.values()):
            self._iterate(variants)
        for name in stratum:
            self._relations[name].is_complete = True

    def _read(self, name: str) -> None:
        self._relations[name].rows.update(dict.fromkeys(self._load(name)))

    def _can_fire(self, rule: Rule) -> bool:
        relations = (self._relations[atom.relation] for atom in _positive_atoms(rule))
        return all(relation.rows or not relation.is_complete for relation in relations)

    def _fire_once(self, rule: Rule) -> None:
        if rule.body:
            added: list[Row] = []
            compile_rule(rule, None, self._relations, self._proofs)((), added.append)
        else:
            row = tuple(term.value for term in rule.head.arguments if isinstance(term, Constant))
            self._relations[rule.head.relation].rows.setdefault(row, (rule,) if self._proofs else None)

    def _iterate(self, variants: dict[str, list[tuple[CompiledRule, str]]]) -> None:
        """Semi-naive evaluation: each round joins only what the one before it added."""
        deltas = {name: list(self._relations[name].rows) for name in variants}
        while deltas:
            added: dict[str, list[Row]] = {}
            for name, rows in deltas.items():
                self._relations[name].extend_indexes(rows)
            for name, rows in deltas.items():
                for variant, head in variants[name]:
                    variant(rows, added.setdefault(head, []).append)
            deltas = {name: rows for name, rows in added.items() if rows}


def _positive_atoms(rule: Rule) -> list[Atom]:
    return [literal for literal in rule.body if isinstance(literal, Atom) and not literal.negated]
