"""The rows of one relation, and indexes on them.

A row or a key of one column is kept as its bare value, which is smaller than a tuple and quicker to look up.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import compress, repeat
from math import isqrt
from operator import eq, itemgetter
from random import Random
from typing import Any, NamedTuple, TypeAlias

from tfacts.datalog.engine.syntax import Row

Columns: TypeAlias = tuple[int, ...]
Index: TypeAlias = dict[Any, Any]  # from a key to its only row, or to a list of several

_MOST_SCANS = 2
_FEWEST_SCANNED = 50_000  # rows; most scans end in an index anyway, so they pay only where that takes much memory
_COUNTED_EXACTLY = 1000  # rows; a larger relation is sampled


class Spread(NamedTuple):
    """How many rows share a key. The two differ where a few keys have most of the rows."""

    per_key: float  # the mean over the keys
    per_row: float  # the mean over the rows


class Relation(Collection[Row]):
    """As a collection it has each row once, as a tuple, in the order of derivation."""

    def __init__(self, arity: int, rows: list[Any] | None = None) -> None:
        """With `rows`, which may repeat, it is complete. Without, it grows."""
        self.arity = arity
        self.is_complete = rows is not None
        self.rows = [] if rows is None else rows
        self._is_distinct = rows is None
        self._members: dict[Any, Any] | None = None
        self._indexes: dict[Columns, Index] = {}
        self._indexed = 0  # while it grows, how many of the rows are in the indexes
        self._scans: dict[Columns, int] = defaultdict(int)
        self._keys: dict[Columns, dict[Any, None]] = {}
        self._selections: dict[tuple[int, int | str], Relation] = {}
        self._spreads: dict[Columns, Spread] = {}

    @property
    def members(self) -> dict[Any, Any]:
        """Each row's first derivation, if those are kept."""
        if self._members is None:
            self._members = dict.fromkeys(self.rows)
        return self._members

    def __len__(self) -> int:
        return len(self.rows if self._is_distinct else self.members)

    def __iter__(self) -> Iterator[Row]:
        rows = self.rows if self._is_distinct else self.members
        return zip(rows) if self.arity == 1 else iter(rows)

    def __contains__(self, row: Any) -> bool:
        return len(row) == self.arity and bare(row) in self.members

    def extend(self, rows: Iterable[Row]) -> None:
        """Fills a complete relation, before its first use."""
        self.rows += map(itemgetter(0), rows) if self.arity == 1 else rows

    def complete(self, proofs: bool) -> None:
        self.is_complete = True
        if self.arity > 1 and not proofs:  # Whole rows are seldom looked up, so keep only the smaller list.
            self._members = None

    def update_indexes(self) -> None:
        if self._indexes:
            rows = self.rows[self._indexed :]
            for columns, index in self._indexes.items():
                _insert(rows, columns, index)
        self._indexed = len(self.rows)

    def index(self, columns: Columns) -> Index:
        """For some of the columns, but neither none nor all."""
        if columns not in self._indexes:
            self._indexes[columns] = _insert(self.rows if self.is_complete else self.rows[: self._indexed], columns, {})
            self._keys.pop(columns, None)
        return self._indexes[columns]

    def scanned(self, columns: Columns, key: Any) -> list[Row] | None:
        """Find the first few keys by a scan, which is cheaper than a rarely used index. After those, return None."""
        is_large = self.is_complete and len(self.rows) >= _FEWEST_SCANNED
        if not is_large or columns in self._indexes or self._scans[columns] == _MOST_SCANS:
            return None
        self._scans[columns] += 1
        return list(compress(self.rows, map(eq, map(itemgetter(*columns), self.rows), repeat(key))))

    def keys(self, columns: Columns) -> Collection[Any]:
        """The values that the rows have in these columns."""
        if len(columns) == self.arity:
            return self.members
        if columns in self._indexes or not self.is_complete:
            return self.index(columns)
        if columns not in self._keys:
            self._keys[columns] = dict.fromkeys(map(itemgetter(*columns), self.rows))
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
            rows = self.matching((column,), value)
            if len(rows) == len(self.rows):
                return self
            self._selections[column, value] = Relation(self.arity, rows)
        return self._selections[column, value]

    def spread(self, columns: Columns) -> Spread:
        if not columns or len(self.rows) < 2:
            return Spread(len(self.rows), len(self.rows))
        if len(columns) == self.arity:
            return Spread(1, 1)
        if columns not in self._spreads:
            self._spreads[columns] = _estimated_spread(self.rows, columns)
        return self._spreads[columns]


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


def _estimated_spread(rows: Sequence[Row], columns: Columns) -> Spread:
    sample = rows if len(rows) <= _COUNTED_EXACTLY else _sampler(len(rows))(rows)
    seen = Counter(map(itemgetter(*columns), sample))
    times = Counter(seen.values())
    # Chao's estimate of the keys that the sample lacks, from those that it has once and twice.
    unseen = min(times[1] * (times[1] - 1) / (2 * times[2] + 2), times[1] * (len(rows) / len(sample) - 1))
    pairs = sum(keys * size * (size - 1) for size, keys in times.items())
    return Spread(len(rows) / (len(seen) + unseen), 1 + (len(rows) - 1) * pairs / (len(sample) * (len(sample) - 1)))


@lru_cache(maxsize=64)
def _sampler(count: int) -> Callable[[Sequence[Row]], Sequence[Row]]:
    """The same positions on every run, and enough of them to meet some pairs if keys have two rows."""
    random = Random(0).random
    return itemgetter(*{int(random() * count) for _ in range(6 * isqrt(count))})
