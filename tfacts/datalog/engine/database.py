"""The relations of a program, each evaluated when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from tfacts.datalog.engine.budget import Budget, limit_for_own_rules
from tfacts.datalog.engine.costs import measured
from tfacts.datalog.engine.fixpoint import Fixpoint
from tfacts.datalog.engine.program import Program
from tfacts.datalog.engine.relation import Relation, bare
from tfacts.datalog.engine.syntax import Atom, Constant, Row, Rule, positive_atoms
from tfacts.support.limits import ROWS, Limit
from tfacts.support.memory import collector_paused

_MOST_NESTED = 30  # At most this many evaluations are nested on Python's stack.


class Derivation(NamedTuple):
    """The rule that first gave a row, and the rows that its positive atoms matched, in their written order."""

    rule: Rule
    premises: list[tuple[str, Row]]


class Database:
    """`load` gives the rows of an `.input` relation, when they are first needed.

    `selectors` avoid loading all of them: each loads only the rows of a relation that have a given text in one column.
    """

    def __init__(
        self,
        program: Program,
        load: Callable[[str], Iterable[Row]],
        *,
        proofs: bool = False,
        selectors: Mapping[tuple[str, int], Callable[[str], Iterable[Row]]] | None = None,
    ) -> None:
        self.program = program
        self._load = load
        self._selectors = selectors or {}
        self._selected: dict[tuple[str, int, str], Relation] = {}
        self._proofs = proofs
        self._relations: dict[str, Relation] = {}  # only complete ones
        self._nested = 0

    def __getitem__(self, name: str) -> Relation:
        if name not in self._relations:
            is_deep = self._nested >= _MOST_NESTED
            self._nested += 1
            try:
                with collector_paused():
                    # When deeply nested, evaluate bottom-up. That needs no recursion, but may derive unused strata.
                    for stratum in self.program.strata_for([name]) if is_deep else [self.program.stratum_of[name]]:
                        if stratum[0] not in self._relations:
                            self._relations |= self._evaluate(stratum)
            finally:
                self._nested -= 1
        return self._relations[name]

    def derivation(self, name: str, row: Row) -> Derivation | None:
        """None for a row of the input. Premises are older than their row, so following them always ends."""
        if not self._proofs:
            raise ValueError("this database keeps no derivations; make it with proofs=True")
        if (recorded := self[name].members[bare(row)]) is None:
            return None
        rule, *rows = recorded
        return Derivation(rule, [(atom.relation, row) for atom, row in zip(positive_atoms(rule), rows, strict=True)])

    def answers(self, rule: Rule) -> Relation:
        """The rows of a normalised rule that is no part of the program."""
        head = Relation(len(rule.head.arguments))
        self._derive({rule.head.relation: head}, [rule], Budget(lambda: ROWS, lambda: len(head.members)), proofs=False)
        return head

    def _derive(self, growing: dict[str, Relation], rules: Iterable[Rule], budget: Budget, proofs: bool) -> None:
        Fixpoint(growing, self._selection, self._relations, budget, self.program.compile_text, proofs).run(rules)

    def _selection(self, atom: Atom) -> Relation:
        constants = {column: term.value for column, term in enumerate(atom.arguments) if isinstance(term, Constant)}
        selector = next((column for column in constants if (atom.relation, column) in self._selectors), None)
        if selector is None or self.program.rules[atom.relation]:
            relation = self[atom.relation]
        else:
            relation = self._select(atom.relation, selector, str(constants.pop(selector)))
        for column, value in constants.items():
            relation = relation.where(column, value)
        return relation

    def _select(self, name: str, column: int, text: str) -> Relation:
        if (name, column, text) not in self._selected:
            self._selected[name, column, text] = self._read(name, partial(self._selectors[name, column], text))
        return self._selected[name, column, text]

    def _evaluate(self, stratum: tuple[str, ...]) -> dict[str, Relation]:
        program = self.program
        given = {name: self._read(name, partial(self._load, name)) for name in stratum if name in program.inputs}
        rules = [rule for name in stratum for rule in program.rules[name]]
        if given and not rules:
            return given
        growing = {name: Relation(len(program.declarations[name].columns)) for name in stratum}
        for name, relation in given.items():
            growing[name].members.update(relation.members)
        members = [relation.members for relation in growing.values()]
        start = sum(map(len, members))

        def limit() -> Limit:
            if program.is_library(stratum):
                return ROWS
            needs = {needed for name in stratum for needed in program.needs[name]}
            read = [
                *map(self._relations.get, needs),
                *(each for key, each in self._selected.items() if key[0] in needs),
            ]
            return limit_for_own_rules(max([start, *(len(each.rows) for each in read if each is not None)]))

        self._derive(growing, rules, Budget(limit, lambda: sum(map(len, members)) - start), self._proofs)
        return growing

    def _read(self, name: str, load: Callable[[], Iterable[Row]]) -> Relation:
        declaration = self.program.declarations[name]
        relation = Relation(len(declaration.columns), [])
        measured((declaration.at, f"input {name}"), relation.rows, lambda: relation.extend(load()))()
        return relation
