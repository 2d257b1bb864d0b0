"""The choices in a rule's plan that depend on the rows of its relations.

A plan follows from the rule and these answers alone, so its code serves again whenever they are the same.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

from tfacts.datalog.engine.relation import FEWEST_SLOTTED, Columns, Relation, Spread
from tfacts.datalog.engine.syntax import Atom, Constant

T = TypeVar("T")
Selection: TypeAlias = tuple[str, tuple[tuple[int, int | str], ...]]  # a relation, and the values of some columns
RowsOf: TypeAlias = Callable[[Selection], Relation]
Join: TypeAlias = tuple[Selection, Columns, bool]  # an atom, its bound columns, and whether its relation is complete

_GUESSED_ROWS_PER_KEY = 16.0  # This is for growing relations. It is high, since a low guess can cost a scan per row.


class Ask(Protocol):
    def __call__(self, choose: Callable[..., T], *arguments: Any, usually: T) -> T:
        """What `choose(rows_of, *arguments)` says; or `usually`, if the relations are too small for it to matter."""


def selection_of(atom: Atom) -> Selection:
    terms = enumerate(atom.arguments)
    return atom.relation, tuple((column, term.value) for column, term in terms if isinstance(term, Constant))


def best_join(rows_of: RowsOf, joins: Sequence[Join]) -> int:
    """Choose the joinable atom with the fewest rows per lookup, unless a cross product is smaller still."""
    connected, products = {}, {}
    for number, (selection, columns, is_complete) in enumerate(joins):
        if not columns:
            products[number] = rows_of(selection).size if is_complete else float("inf")
        elif is_complete:
            connected[number] = rows_of(selection).spread(columns)
        else:
            guess = _GUESSED_ROWS_PER_KEY / (len(columns) + len(selection[1]))
            connected[number] = Spread(guess, guess)
    if connected:
        best = min(connected, key=lambda number: connected[number].per_row)
        products = {best: connected[best].per_key, **products}
    return min(products, key=products.__getitem__)


def best_lead(rows_of: RowsOf, selection: Selection, columns: Columns) -> int:
    """The column that tells the rows apart best."""
    relation = rows_of(selection)
    if relation.size < FEWEST_SLOTTED:
        return columns[0]
    return min(columns, key=lambda column: int(relation.spread((column,)).per_row))


def is_worth_projecting(rows_of: RowsOf, selection: Selection, columns: Columns) -> bool:
    """Whether a scan that needs only these columns would meet the same values again and again."""
    return rows_of(selection).spread(columns).per_row > 4
