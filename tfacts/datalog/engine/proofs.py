"""Why a row was derived, and how near the rules came to one that was not."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

from tfacts.datalog.engine.database import Database
from tfacts.datalog.engine.grounding import binds
from tfacts.datalog.engine.syntax import (
    Atom,
    Comparison,
    Constant,
    Literal,
    Row,
    Rule,
    Variable,
    names,
    positive_atoms,
    variables,
)
from tfacts.support.diagnostics import InputError

Bindings: TypeAlias = dict[str, int | str]

MOST_GOALS = 100  # An explanation follows at most this many missing premises.
_MOST_TRIES = 200  # At most this many partial matches of one rule are compared.


class Goal(NamedTuple):
    """A row of a relation, or with `None` in some columns, any row that agrees in the others."""

    relation: str
    cells: Row


class Miss(NamedTuple):
    """A rule's body, matched as far as the literal that failed."""

    rule: Rule
    bindings: Bindings
    matched: tuple[Goal, ...]
    failed: Literal
    lacking: int  # how many literals are not satisfied, apart from negations

    @property
    def missing(self) -> Goal | None:
        failed = self.failed
        return goal_of(failed, self.bindings) if isinstance(failed, Atom) and not failed.negated else None


class Prover:
    """The database must keep proofs."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def matches(self, goal: Goal) -> Sequence[Row]:
        """In the order in which they were derived, so the first has a short proof."""
        columns = tuple(column for column, cell in enumerate(goal.cells) if cell is not None)
        return list(self.database[goal.relation].matching(columns, [goal.cells[column] for column in columns]))

    def rule(self, fact: Goal) -> Rule | None:
        """None for a row of the input."""
        derivation = self.database.derivation(*fact)
        return derivation.rule if derivation else None

    def premises(self, fact: Goal) -> list[Goal]:
        derivation = self.database.derivation(*fact)
        return [Goal(*premise) for premise in derivation.premises] if derivation else []

    def absences(self, fact: Goal) -> list[Goal]:
        """What the negated atoms of the fact's rule did not find."""
        rule = self.rule(fact)
        if rule is None or not any(map(_is_negation, rule.body)):
            return []
        bindings = _bound(rule.head, fact.cells, {})
        positive = positive_atoms(rule)
        for atom, premise in zip(positive, self.premises(fact), strict=True):
            bindings = _bound(atom, premise.cells, bindings)
        rest = [literal for literal in rule.body if literal not in positive]
        pending = [(bindings, rest)]
        while pending:  # the variables that no atom binds are not recorded
            bindings, waiting = pending.pop()
            if not waiting:
                return [goal_of(atom, bindings) for atom in rest if isinstance(atom, Atom)]
            literal = self._next(rule, waiting, bindings)
            others = [other for other in waiting if other is not literal]
            pending += ((solution, others) for solution, _ in self._solutions(literal, bindings))
        return []

    def obstacles(self, goal: Goal, avoided: Iterable[Goal] = (), final: Container[str] = ()) -> list[Miss]:
        """For a goal with no match: the miss of its closest rule, then that of the premise it lacks, and so on.

        A way to a row that a negation forbids is preferred, if nothing else is lacking along it. No miss is for want
        of an `avoided` goal, and a missing row of a `final` relation is not looked into.
        """
        seen = {goal, *avoided}
        return self._way_to_negation(goal, set(seen), final) or self._closest_way(goal, seen, final)

    def _way_to_negation(self, goal: Goal, seen: set[Goal], final: Container[str]) -> list[Miss]:
        ways: list[tuple[Goal, list[Miss]]] = [(goal, [])]
        for wanted, way in islice(ways, MOST_GOALS):
            for miss in self._misses_of(wanted, seen):
                if _is_negation(miss.failed):
                    return [*way, miss]
                if miss.lacking == 1 and miss.missing and miss.missing.relation not in final:
                    seen.add(miss.missing)
                    ways.append((miss.missing, [*way, miss]))
        return []

    def _closest_way(self, goal: Goal | None, seen: set[Goal], final: Container[str]) -> list[Miss]:
        way: list[Miss] = []
        while goal and len(way) < MOST_GOALS and not (way and goal.relation in final):
            seen.add(goal)
            miss = min(self._misses_of(goal, seen), key=lambda miss: (miss.lacking, -len(miss.matched)), default=None)
            if miss is None:
                break
            way.append(miss)
            goal = miss.missing
        return way

    def _misses_of(self, goal: Goal, seen: Container[Goal]) -> Iterator[Miss]:
        for rule in self.database.program.rules[goal.relation]:
            yield from (miss for miss in self._misses(rule, goal) if miss.missing not in seen)

    def _misses(self, rule: Rule, goal: Goal) -> Iterator[Miss]:
        start = _bound(rule.head, goal.cells, {})
        wanted = zip(goal.cells, goal_of(rule.head, start).cells, strict=True)
        if any(cell is not None and cell != given for cell, given in wanted):
            return
        pending: list[tuple[Bindings, tuple[Goal, ...], Sequence[Literal]]] = [(start, (), rule.body)]
        for _ in range(_MOST_TRIES):
            if not pending:
                return
            bindings, matched, waiting = pending.pop()
            literal = self._next(rule, waiting, bindings)
            others = [other for other in waiting if other is not literal]
            solutions = self._solutions(literal, bindings)
            if not solutions:
                yield Miss(rule, bindings, matched, literal, sum(not _is_negation(each) for each in waiting))
            pending += ((solution, matched + rows, others) for solution, rows in reversed(solutions))

    def _next(self, rule: Rule, waiting: Sequence[Literal], bindings: Bindings) -> Literal:
        """Prefer a literal that can succeed, so that the failure which is reported is as specific as possible."""
        bound = set(bindings)

        def rank(literal: Literal) -> tuple[int, int]:
            if not isinstance(literal, Atom):
                return (0 if self._solutions(literal, bindings) else 2), 0
            if literal.negated:
                return 6, 0
            count = len(self.matches(goal_of(literal, bindings)))
            if not bound & names(variables([literal])):
                return 5, count
            if literal.relation == rule.head.relation:  # the other atoms say which step of the recursion is wanted
                return 4, count
            return (1 if count else 3), count

        return min((literal for literal in waiting if binds(literal, bound) is not None), key=rank)

    def _solutions(self, literal: Literal, bindings: Bindings) -> list[tuple[Bindings, tuple[Goal, ...]]]:
        """The ways to satisfy a literal, each with the row that it matched, if any."""
        if not isinstance(literal, Atom):
            return [(solution, ()) for solution in self._computed(literal, bindings)]
        rows = self.matches(goal_of(literal, bindings))
        if literal.negated:
            return [] if rows else [(bindings, ())]
        return [(_bound(literal, row, bindings), (Goal(literal.relation, row),)) for row in rows[:_MOST_TRIES]]

    def _computed(self, literal: Literal, bindings: Bindings) -> list[Bindings]:
        """Runs a comparison, aggregate or range as a rule of its own."""
        at = literal.at
        given = [Comparison("=", Variable(name, at), Constant(value, at), at) for name, value in bindings.items()]
        head = Atom("", tuple(Variable(name, at) for name in binds(literal, set(bindings)) or ()), False, at)
        try:
            rows = self.database.answers(Rule(head, (*given, literal)))
        except InputError:  # undefined for these values, which the rule's other literals exclude
            return []
        return [_bound(head, row, bindings) for row in rows]


def goal_of(atom: Atom, bindings: Bindings) -> Goal:
    cells = (
        term.value if isinstance(term, Constant) else bindings.get(term.name) if isinstance(term, Variable) else None
        for term in atom.arguments
    )
    return Goal(atom.relation, tuple(cells))


def _bound(atom: Atom, cells: Row, bindings: Bindings) -> Bindings:
    pairs = zip(atom.arguments, cells, strict=True)
    return bindings | {term.name: cell for term, cell in pairs if isinstance(term, Variable) and cell is not None}


def _is_negation(literal: Literal) -> bool:
    return isinstance(literal, Atom) and literal.negated
