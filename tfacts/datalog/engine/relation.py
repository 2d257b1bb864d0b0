"""The rows of one relation, and indexes on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any, TypeAlias

from tfacts.datalog.engine.syntax import Row

Columns: TypeAlias = tuple[int, ...]
Index: TypeAlias = dict[Any, list[Row]]  # keyed by a bare value for one column, else by a tuple


class Relation:
    def __init__(self) -> None:
        self.rows: dict[Row, Any] = {}  # each row's first derivation, if those are kept
        self.is_complete = False
        self._indexes: dict[Columns, tuple[Callable[[Row], Any], Index]] = {}
        self._distinct: dict[Columns, int] = {}

    def index(self, columns: Columns) -> Index:
        """While the relation grows, an index holds only the rows that were given to `extend_indexes`."""
        if columns not in self._indexes:
            key: Callable[[Row], Any] = itemgetter(*columns) if columns else lambda row: ()
            self._indexes[columns] = key, {}
            if self.is_complete:
                _insert(self.rows, *self._indexes[columns])
        return self._indexes[columns][1]

    def extend_indexes(self, rows: list[Row]) -> None:
        for key, index in self._indexes.values():
            _insert(rows, key, index)

    def rows_per_key(self, columns: Columns) -> float:
        if not columns or not self.rows:
            return len(self.rows)
        if columns not in self._distinct:
            self._distinct[columns] = len(set(map(itemgetter(*columns), self.rows)))
        return len(self.rows) / self._distinct[columns]


def _insert(rows: Iterable[Row], key: Callable[[Row], Any], index: Index) -> None:
    for row in rows:
        found = key(row)
        if found in index:
            index[found].append(row)
        else:
            index[found] = [row]
