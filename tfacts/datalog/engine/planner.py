"""Orders the literals of a rule: tests as early as possible, then the join that is expected to yield least."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Container, Sequence

from tfacts.datalog.engine.choices import Ask, best_join, selection_of
from tfacts.datalog.engine.functors import FUNCTORS
from tfacts.datalog.engine.grounding import binds
from tfacts.datalog.engine.relation import Columns
from tfacts.datalog.engine.syntax import (
    Aggregation,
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


def bound_columns(atom: Atom, bound: set[str], with_constants: bool = False) -> Columns:
    return tuple(
        [
            column
            for column, term in enumerate(atom.arguments)
            if (term.name in bound if isinstance(term, Variable) else with_constants and isinstance(term, Constant))
        ]
    )


def plan(
    body: Sequence[Literal], outer: set[str], results: set[str], growing: Container[str], ask: Ask
) -> list[tuple[Literal, set[str]]]:
    """Each literal, with the variables that it binds for a later one or for the `results`."""
    bound, waiting, order = set(outer), dict(enumerate(body)), []
    used = [names(variables([each])) | (each.injected if isinstance(each, Aggregation) else set()) for each in body]
    uses = Counter([name for each in (results, *used) for name in each])
    while waiting:
        ranks = {}
        for index, literal in waiting.items():
            if not isinstance(literal, Atom):
                if (new := binds(literal, bound)) is not None:
                    ranks[index] = _rank(literal, new, waiting.values())
            elif used[index] <= bound:
                ranks[index] = _TEST
            elif not literal.negated:
                ranks[index] = _JOIN
        best = min(ranks.values())
        choices = [index for index, rank in ranks.items() if rank == best]
        if best == _JOIN and len(choices) > 1:
            choices = [choices[_best_join([waiting[index] for index in choices], bound, growing, ask)]]
        new = used[choices[0]] - bound
        bound |= new
        order.append((waiting.pop(choices[0]), {name for name in new if uses[name] > 1}))
    return order


def _rank(literal: Literal, new: set[str], waiting: Collection[Literal]) -> int:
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


def _best_join(atoms: Sequence[Literal], bound: set[str], growing: Container[str], ask: Ask) -> int:
    joins = [
        (selection_of(atom), bound_columns(atom, bound), atom.relation not in growing)
        for atom in atoms
        if isinstance(atom, Atom)
    ]
    first_connected = min(range(len(joins)), key=lambda number: (not joins[number][1], not joins[number][2]))
    return ask(best_join, joins, usually=first_connected)
