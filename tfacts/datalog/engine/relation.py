"""The rows of one relation, and indexes on them.

A row or a key of one column is kept as its bare value, which is smaller than a tuple and quicker to look up.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from math import isqrt
from operator import itemgetter
from random import Random
from typing import Any, TypeAlias

from tfacts.datalog.engine.syntax import Row

Columns: TypeAlias = tuple[int, ...]
Index: TypeAlias = dict[Any, Any]  # from a key to its only row, or to a list of several

_COUNTED_EXACTLY = 1000  # rows; a larger relation is sampled


class Relation(Collection[Row]):
    """As a collection it has each row once, as a tuple, in the order of derivation."""

    def __init__(self, arity: int, rows: list[Any] | None = None) -> None:
        """With `rows`, which may repeat, it is complete. Without, it grows."""
        self.arity = arity
        self.is_complete = rows is not None
        self.rows = [] if rows is None else rows
        self._members: dict[Any, Any] | None = {} if rows is None else None
        self._indexes: dict[Columns, Index] = {}
        self._keys: dict[Columns, set[Any]] = {}
        self._selections: dict[tuple[int, int | str], Relation] = {}
        self._rows_per_key: dict[Columns, float] = {}

    @property
    def members(self) -> dict[Any, Any]:
        """Each row's first derivation, if those are kept. A rule adds its rows here, and `publish` then lists them."""
        if self._members is None:
            self._members = dict.fromkeys(self.rows)
        return self._members

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[Row]:
        return zip(self.members) if self.arity == 1 else iter(self.members)

    def __contains__(self, row: Any) -> bool:
        return len(row) == self.arity and bare(row) in self.members

    def extend(self, rows: Iterable[Row]) -> None:
        """Fills a complete relation, before its first use."""
        self.rows += map(itemgetter(0), rows) if self.arity == 1 else rows

    def publish(self, rows: Collection[Any]) -> None:
        self.rows += rows
        for columns, index in self._indexes.items():
            _insert(rows, columns, index)

    def index(self, columns: Columns) -> Index:
        """For some of the columns, but neither none nor all."""
        if columns not in self._indexes:
            self._indexes[columns] = _insert(self.rows, columns, {})
            self._keys.pop(columns, None)
        return self._indexes[columns]

    def keys(self, columns: Columns) -> Container[Any]:
        """The values that the rows have in these columns."""
        if len(columns) == self.arity:
            return self.members
        if columns in self._indexes or not self.is_complete:
            return self.index(columns)
        if columns not in self._keys:
            self._keys[columns] = set(map(itemgetter(*columns), self.rows))
        return self._keys[columns]

    def matching(self, columns: Columns, key: Any) -> list[Any]:
        if not columns:
            return self.rows
        if len(columns) == self.arity:
            return [key] if key in self.members else []
        found = self.index(columns).get(key, [])
        return found if isinstance(found, list) else [found]

    def where(self, column: int, value: int | str) -> Relation:
        """The rows of a complete relation that have this value."""
        if (column, value) not in self._selections:
            self._selections[column, value] = Relation(self.arity, self.matching((column,), value))
        return self._selections[column, value]

    def rows_per_key(self, columns: Columns) -> float:
        """The mean, or for a large relation without that index, an estimate."""
        if not columns or len(self.rows) < 2:
            return len(self.rows)
        if len(columns) == self.arity:
            return 1
        if columns not in self._rows_per_key:
            known = self._indexes.get(columns) or self._keys.get(columns)
            self._rows_per_key[columns] = len(self.rows) / (len(known) if known else _distinct(self.rows, columns))
        return self._rows_per_key[columns]


def bare(cells: Sequence[Any]) -> Any:
    return cells[0] if len(cells) == 1 else tuple(cells)


def _insert(rows: Iterable[Row], columns: Columns, index: Index) -> Index:
    key_of, first = itemgetter(*columns), index.setdefault
    for row in rows:
        found = first(key_of(row), row)
        if type(found) is list:
            found.append(row)
        elif found is not row:
            index[key_of(row)] = [found, row]
    return index


def _distinct(rows: Sequence[Row], columns: Columns) -> float:
    key_of = itemgetter(*columns)
    if len(rows) <= _COUNTED_EXACTLY:
        return len(set(map(key_of, rows)))
    # Chao's estimate, from the keys that a sample has once and twice. The sample is large enough to meet some pairs.
    random, count = Random(0).random, len(rows)
    sample = {int(random() * count) for _ in range(6 * isqrt(count))}
    seen = Counter(key_of(rows[position]) for position in sample)
    times = Counter(seen.values())
    unseen = times[1] * (times[1] - 1) / (2 * times[2] + 2)
    return len(seen) + min(unseen, times[1] * (count / len(sample) - 1))
