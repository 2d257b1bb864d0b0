"""The relations of a program, each evaluated when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from tfacts.datalog.engine.budget import Budget, limit_for_own_rules
from tfacts.datalog.engine.choices import Selection
from tfacts.datalog.engine.costs import measured_input
from tfacts.datalog.engine.fixpoint import Fixpoint
from tfacts.datalog.engine.growing import Growing
from tfacts.datalog.engine.index import FEWEST_PACKED
from tfacts.datalog.engine.prepared import PreparedRule, prepare
from tfacts.datalog.engine.program import Program
from tfacts.datalog.engine.relation import Relation, bare
from tfacts.datalog.engine.syntax import Row, Rule, positive_atoms
from tfacts.support.limits import ROWS, Limit
from tfacts.support.memory import collector_paused

_MOST_NESTED = 30  # At most this many evaluations are nested on Python's stack.
_MOST_INDEXED = 16  # Only so many large relations keep their indexes, which take more memory than their rows.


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
        self._selected: dict[Selection, Relation] = {}
        self._indexed: dict[int, Relation] = {}  # by `id`, in the order of their last use
        self._proofs = proofs
        self._relations: dict[str, Relation] = {}  # only complete ones
        self._nested = 0

    def __getitem__(self, name: str) -> Relation:
        with collector_paused():
            return self.selected((name, ()))

    def selected(self, selection: Selection) -> Relation:
        if (relation := self._selected.get(selection)) is None:
            relation = self._selected[selection] = self._select(*selection)
        if self._nested and relation.size >= FEWEST_PACKED:  # A reader of single rows must not lose its indexes.
            self._indexed[id(relation)] = self._indexed.pop(id(relation), relation)
            if len(self._indexed) > _MOST_INDEXED:
                self._indexed.pop(next(iter(self._indexed))).drop_indexes()
        return relation

    def has_rows(self, selections: Sequence[Selection]) -> bool:
        """Evaluates what they need, but only until one of them has no row. Those at hand go first."""
        while selections:
            waiting = []
            for selection in selections:
                if selection not in self._selected and selection[0] not in self._relations:
                    waiting.append(selection)
                elif not self.selected(selection).size:
                    return False
            if waiting and not self.selected(waiting[0]).size:
                return False
            selections = waiting[1:]
        return True

    def derivation(self, name: str, row: Row) -> Derivation | None:
        """None for a row of the input. Premises are older than their row, so following them always ends."""
        if not self._proofs:
            raise ValueError("this database keeps no derivations; make it with proofs=True")
        if (recorded := self[name].derivations.get(bare(row))) is None:
            return None
        rule, *rows = recorded
        return Derivation(rule, [(atom.relation, row) for atom, row in zip(positive_atoms(rule), rows, strict=True)])

    def answers(self, rule: Rule) -> Relation:
        """The rows of a normalised rule that is no part of the program."""
        head = Growing(len(rule.head.arguments))
        budget = Budget(lambda: ROWS, lambda: len(head.members))
        Fixpoint(self, {rule.head.relation: head}, lambda _: rule, budget, False).run([prepare(rule, 0, (), False)])
        return head.completed(proofs=False)

    def _select(self, name: str, constants: tuple[tuple[int, int | str], ...]) -> Relation:
        if not constants:
            return self._whole(name)
        *others, (column, value) = constants
        if (name, column) in self._selectors and not self.program.prepared(self.program.stratum_of[name]):
            if not others:
                return self._read(name, partial(self._selectors[name, column], str(value)))
            (column, value), *others = constants
        return self.selected((name, tuple(others))).matching((column,), (value,))

    def _whole(self, name: str) -> Relation:
        if name not in self._relations:
            is_deep = self._nested >= _MOST_NESTED
            self._nested += 1
            try:
                # When deeply nested, evaluate bottom-up. That needs no recursion, but may derive unused strata.
                for stratum in self.program.strata_for([name]) if is_deep else [self.program.stratum_of[name]]:
                    if stratum[0] not in self._relations:
                        self._evaluate(stratum)
            finally:
                self._nested -= 1
        return self._relations[name]

    def _evaluate(self, stratum: tuple[str, ...]) -> None:
        program = self.program
        if not (rules := program.prepared(stratum)) and stratum[0] in program.inputs:
            self._relations[stratum[0]] = self._read(stratum[0], partial(self._load, stratum[0]))
            return
        growing = {name: Growing(len(program.declarations[name].columns)) for name in stratum}
        for name in filter(program.inputs.__contains__, stratum):
            growing[name].members.update(dict.fromkeys(map(bare, self._read(name, partial(self._load, name)))))
        members = [relation.members for relation in growing.values()]
        start = sum(map(len, members))

        def limit() -> Limit:
            if program.is_library(stratum):
                return ROWS
            needs = {needed for name in stratum for needed in program.needs[name]}
            read = (each.size for (name, _), each in self._selected.items() if name in needs)
            return limit_for_own_rules(max([start, *read]))

        budget = Budget(limit, lambda: sum(map(len, members)) - start)
        Fixpoint(self, growing, self._written, budget, self._proofs).run(rules)
        for name, relation in growing.items():
            self._relations[name] = relation.completed(self._proofs)

    def _written(self, rule: PreparedRule) -> Rule:
        return self.program.rules[rule.relation][rule.number]

    def _read(self, name: str, load: Callable[[], Iterable[Row]]) -> Relation:
        declaration = self.program.declarations[name]
        return measured_input(declaration, lambda: Relation.of(len(declaration.columns), load()))
