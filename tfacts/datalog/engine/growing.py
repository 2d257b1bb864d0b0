"""A relation whose rules are still running.

A row or a key of one column is kept as its bare value, which is smaller than a tuple and quicker to look up.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from operator import itemgetter
from typing import Any, TypeAlias

from tfacts.datalog.engine.relation import Columns, Relation
from tfacts.datalog.engine.syntax import Row

RowsByKey: TypeAlias = dict[Any, Any]  # from a key to its only row, or to a list of several


class Growing:
    __slots__ = ("_indexed", "_indexes", "arity", "members", "rows")

    def __init__(self, arity: int) -> None:
        self.arity = arity
        self.members: dict[Any, Any] = {}  # with each row's first derivation, if those are kept
        self.rows: list[Any] = []  # the same in a list, if some rule is recursive
        self._indexes: dict[Columns, RowsByKey] = {}
        self._indexed = 0  # how many of the rows are in the indexes

    def update_indexes(self) -> None:
        if self._indexes:
            rows = self.rows[self._indexed :]
            for columns, index in self._indexes.items():
                _insert(rows, columns, index)
        self._indexed = len(self.rows)

    def index(self, columns: Columns) -> RowsByKey:
        """For some of the columns, but neither none nor all."""
        if columns not in self._indexes:
            self._indexes[columns] = _insert(self.rows[: self._indexed], columns, {})
        return self._indexes[columns]

    def keys(self, columns: Columns) -> Collection[Any]:
        """The values that the rows have in these columns. Without any column, the rows."""
        if not columns:
            return self.rows
        return self.members if len(columns) == self.arity else self.index(columns)

    def completed(self, proofs: bool) -> Relation:
        relation = Relation.of_distinct(self.arity, self.members)
        if proofs:
            relation.derivations = self.members
        return relation


def _insert(rows: Iterable[Row], columns: Columns, index: RowsByKey) -> RowsByKey:
    key_of, first = itemgetter(*columns), index.setdefault
    for row in rows:
        found = first(key_of(row), row)
        if type(found) is list:
            found.append(row)
        elif found is not row:
            index[key_of(row)] = [found, row]
    return index
