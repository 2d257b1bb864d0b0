"""The rows of a complete relation. They are kept by column, which takes a fifth of the memory of tuples or less."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice, repeat
from math import isqrt
from operator import itemgetter
from random import Random
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

from tfacts.datalog.engine.index import FEWEST_PACKED, Column, Index, hashed_index, slotted_index, widened_index
from tfacts.datalog.engine.syntax import Row
from tfacts.support.columns import ByColumn

Columns: TypeAlias = tuple[int, ...]

_COUNTED_EXACTLY = 1000  # rows; a larger relation is sampled
FEWEST_SLOTTED = 200  # rows
_BATCH = 500  # rows


class Spread(NamedTuple):
    """How many rows share a key. The two differ where a few keys have most of the rows."""

    per_key: float  # the mean over the keys
    per_row: float  # the mean over the rows


class Relation(Collection[Row]):
    """As a collection it has each row once, as a tuple, in the order of derivation. The columns may repeat rows."""

    derivations: Mapping[Any, Any] = MappingProxyType({})  # the first of each bare row, if those are kept

    def __init__(self, columns: Sequence[Column], size: int, is_distinct: bool) -> None:
        self.columns = columns if size < FEWEST_PACKED else [_packed(column) for column in columns]
        self.size = size
        self._is_distinct = is_distinct
        self._indexes: dict[tuple[Columns, int | None], Index] = {}
        self._spreads: dict[Columns, Spread] = {}
        self._projections: dict[Columns, Relation] = {}

    @classmethod
    def of(cls, arity: int, rows: Iterable[Row]) -> Relation:
        """Takes a few rows at a time, so that not all their tuples exist at once."""
        if isinstance(rows, ByColumn):
            return cls(rows.columns, len(rows.columns[0]), is_distinct=False)
        columns: list[list[Any]] = [[] for _ in range(arity)]
        size, rest = 0, iter(rows)
        while batch := list(islice(rest, _BATCH)):
            size += len(batch)
            for column, cells in zip(columns, zip(*batch, strict=True), strict=True):
                column += cells
        return cls(columns, size, is_distinct=False)

    @classmethod
    def of_distinct(cls, arity: int, bare_rows: Collection[Any]) -> Relation:
        if not bare_rows:
            return cls([()] * arity, 0, is_distinct=True)
        if arity == 1:
            return cls([list(bare_rows)], len(bare_rows), is_distinct=True)
        columns = [list(map(itemgetter(column), bare_rows)) for column in range(arity)]
        return cls(columns, len(bare_rows), is_distinct=True)

    def __len__(self) -> int:
        return self.size if self._is_distinct else self.projected(self._all()).size

    def __bool__(self) -> bool:
        return self.size > 0

    def __iter__(self) -> Iterator[Row]:
        rows = zip(*self.columns, strict=True) if self.columns else repeat((), self.size)
        return rows if self._is_distinct else iter(dict.fromkeys(rows))

    def __contains__(self, row: Any) -> bool:
        return len(row) == len(self.columns) and self.matching(self._all(), row).size > 0

    def _all(self) -> Columns:
        return tuple(range(len(self.columns)))

    def index(self, columns: Columns, lead: int | None) -> Index:
        """`lead` is one of the columns. With it, the index may have slots."""
        if self.size < FEWEST_SLOTTED:
            lead = None
        if (columns, lead) not in self._indexes:
            self._indexes[columns, lead] = self._new_index(columns, lead)
        return self._indexes[columns, lead]

    def drop_indexes(self) -> None:
        """They are made again if they are needed. A rule that is running keeps its own."""
        self._indexes.clear()
        self._projections.clear()

    def _new_index(self, columns: Columns, lead: int | None) -> Index:
        cells = [self.columns[column] for column in columns]
        if lead is None:
            return hashed_index(cells)
        if len(columns) == 1:
            return slotted_index(cells[0]) or self.index(columns, None)
        if not (narrow := self.index((lead,), lead)).slots:
            return self.index(columns, None)
        return narrow if self.spread((lead,)).per_row < 3 else widened_index(narrow, self.columns[lead], cells)

    def matching(self, columns: Columns, cells: Sequence[Any]) -> Relation:
        """The rows that have these cells in these columns."""
        if not columns:
            return self
        index = self.index(columns, columns[0] if len(columns) == 1 and type(cells[0]) is int else None)
        if (first := index.first(bare(cells), cells[0])) < 0:
            return Relation([()] * len(self.columns), 0, is_distinct=True)
        if len(positions := index.chain(first)) == self.size:
            return self
        found = [list(map(column.__getitem__, positions)) for column in self.columns]
        return Relation(found, len(positions), self._is_distinct)

    def projected(self, columns: Columns) -> Relation:
        """The distinct values that the rows have in these columns."""
        if columns not in self._projections:
            keys = _keys([self.columns[column] for column in columns]) if columns else repeat((), self.size)
            self._projections[columns] = Relation.of_distinct(len(columns), dict.fromkeys(keys))
        return self._projections[columns]

    def spread(self, columns: Columns) -> Spread:
        if not columns or self.size < 2:
            return Spread(self.size, self.size)
        if len(columns) == len(self.columns):
            return Spread(1, 1)
        if columns not in self._spreads:
            self._spreads[columns] = _estimated_spread([self.columns[column] for column in columns], self.size)
        return self._spreads[columns]


def bare(cells: Sequence[Any]) -> Any:
    return cells[0] if len(cells) == 1 else tuple(cells)


def _keys(columns: Sequence[Column]) -> Iterable[Any]:
    return columns[0] if len(columns) == 1 else zip(*columns, strict=True)


def _packed(column: Column) -> Column:
    with suppress(TypeError, OverflowError):
        return array("i", column)
    return column


def _estimated_spread(columns: Sequence[Column], size: int) -> Spread:
    sample = columns if size <= _COUNTED_EXACTLY else [_sampler(size)(column) for column in columns]
    sampled, seen = len(sample[0]), Counter(_keys(sample))
    times = Counter(seen.values())
    # Chao's estimate of the keys that the sample lacks, from those that it has once and twice.
    unseen = min(times[1] * (times[1] - 1) / (2 * times[2] + 2), times[1] * (size / sampled - 1))
    pairs = sum(keys * rows * (rows - 1) for rows, keys in times.items())
    return Spread(size / (len(seen) + unseen), 1 + (size - 1) * pairs / (sampled * (sampled - 1)))


@lru_cache(maxsize=64)
def _sampler(count: int) -> Callable[[Column], Column]:
    """The same positions on every run, and enough of them to meet some pairs if keys have two rows."""
    random = Random(0).random
    return itemgetter(*{int(random() * count) for _ in range(6 * isqrt(count))})
