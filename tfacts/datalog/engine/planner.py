"""Orders the literals of a rule: tests as early as possible, then the join that is expected to yield least."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tfacts.datalog.engine.functors import FUNCTORS
from tfacts.datalog.engine.grounding import binds
from tfacts.datalog.engine.relation import Columns, Relation
from tfacts.datalog.engine.syntax import (
    Atom,
    Cast,
    Comparison,
    Constant,
    Functor,
    Literal,
    Term,
    Variable,
    literal_terms,
    names,
    variables,
)

_TEST, _ASSIGNMENT, _NEEDED_LATE, _JOIN, _LATE = range(5)
_GUESSED_ROWS_PER_KEY = (
    16.0  # for a relation that is still growing; high, since a bad guess can cost a scan for each row
)


def bound_columns(atom: Atom, bound: set[str]) -> Columns:
    return tuple(
        column
        for column, term in enumerate(atom.arguments)
        if isinstance(term, Constant) or (isinstance(term, Variable) and term.name in bound)
    )


def plan(body: Sequence[Literal], outer: set[str], relations: Mapping[str, Relation]) -> list[Literal]:
    bound, waiting, order = set(outer), list(body), []
    while waiting:
        ready = {index: new for index, literal in enumerate(waiting) if (new := binds(literal, bound)) is not None}
        ranks = {index: _rank(waiting[index], new, waiting) for index, new in ready.items()}
        best = min(ranks.values())
        choices = [index for index, rank in ranks.items() if rank == best]
        if best == _JOIN and len(choices) > 1:
            choices.sort(key=lambda index: _expected_rows(waiting[index], bound, relations))
        bound |= ready[choices[0]]
        order.append(waiting.pop(choices[0]))
    return order


def _rank(literal: Literal, new: set[str], waiting: Sequence[Literal]) -> int:
    if isinstance(literal, Atom):
        return _JOIN if new else _TEST
    if isinstance(literal, Comparison) and not any(map(_may_fail, literal_terms(literal))):
        return _ASSIGNMENT if new else _TEST
    # Aggregates and ranges are costly, and a division may have a guard: they wait, unless a join needs their value.
    joins = (other for other in waiting if isinstance(other, Atom) and not other.negated)
    joined = names(variables(joins))
    for other in waiting:
        if isinstance(other, Comparison) and other.operator == "=" and names(variables([other])) & joined:
            joined |= {term.name for term in literal_terms(other) if isinstance(term, Variable)}
    return _NEEDED_LATE if new & joined else _LATE


def _may_fail(term: Term) -> bool:
    if isinstance(term, Functor):
        return FUNCTORS[term.name].partial or any(map(_may_fail, term.arguments))
    return isinstance(term, Cast) and _may_fail(term.term)


def _expected_rows(atom: Literal, bound: set[str], relations: Mapping[str, Relation]) -> float:
    assert isinstance(atom, Atom)
    relation, columns = relations[atom.relation], bound_columns(atom, bound)
    constants = [term.value for term in atom.arguments if isinstance(term, Constant)]
    is_connected = len(columns) > len(constants)
    if not relation.is_complete:
        return _GUESSED_ROWS_PER_KEY / len(columns) if is_connected else float("inf")
    if constants and not is_connected:
        return len(relation.index(columns).get(constants[0] if len(constants) == 1 else tuple(constants), ()))
    return relation.rows_per_key(columns)
