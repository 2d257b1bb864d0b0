"""Orders the literals of a rule: tests as early as possible, then the join that is expected to yield least."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeAlias

from tfacts.datalog.engine.functors import FUNCTORS
from tfacts.datalog.engine.grounding import binds
from tfacts.datalog.engine.relation import Columns, Relation, Spread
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

# The relation of an atom. Of a complete one, only the rows that have the atom's constants.
RowsOf: TypeAlias = Callable[[Atom], Relation]

_TEST, _ASSIGNMENT, _NEEDED_LATE, _JOIN, _LATE = range(5)
_LARGE = 100  # rows
_GUESSED_ROWS_PER_KEY = 16.0  # This is for growing relations. It is high, since a low guess can cost a scan per row.


def bound_columns(atom: Atom, bound: set[str], with_constants: bool = False) -> Columns:
    return tuple(
        [
            column
            for column, term in enumerate(atom.arguments)
            if (term.name in bound if isinstance(term, Variable) else with_constants and isinstance(term, Constant))
        ]
    )


def plan(
    body: Sequence[Literal], outer: set[str], results: set[str], rows_of: RowsOf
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
            choices = [_best_join({index: waiting[index] for index in choices}, bound, rows_of)]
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


def _best_join(atoms: Mapping[int, Literal], bound: set[str], rows_of: RowsOf) -> int:
    """Choose the joinable atom with the fewest rows per lookup, unless a cross product is smaller still."""
    connected, products = {}, {}
    for index, atom in atoms.items():
        assert isinstance(atom, Atom)
        relation, columns = rows_of(atom), bound_columns(atom, bound)
        if not columns:
            products[index] = len(relation.rows) if relation.is_complete else float("inf")
        elif relation.is_complete:
            connected[index] = relation.spread(columns)
        else:
            guess = _GUESSED_ROWS_PER_KEY / len(bound_columns(atom, bound, with_constants=True))
            connected[index] = Spread(guess, guess)
    if connected:
        best = min(connected, key=lambda index: connected[index].per_row)
        products = {best: connected[best].per_key, **products}
    return min(products, key=products.__getitem__)


def narrowest_key(relation: Relation, columns: Columns) -> Columns:
    """Use a single column as the key if it is nearly unique: its index is smaller, and other rules share it."""
    if len(columns) > 1 and relation.is_complete and len(relation.rows) > _LARGE:
        return next(((column,) for column in columns if relation.spread((column,)).per_row < 3), columns)
    return columns


def is_worth_projecting(relation: Relation, columns: Columns) -> bool:
    """Whether a scan that needs only these columns would meet the same values again and again."""
    return relation.is_complete and relation.spread(columns).per_row > 4
