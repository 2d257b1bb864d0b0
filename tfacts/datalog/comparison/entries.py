"""The facts of two vocabularies: how many keys moved, went and came. See `vocabularies.dl`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.engine import Row
from tfacts.facts.assets import layout_named
from tfacts.formats.checkpoint.faults import CheckpointFault
from tfacts.formats.folder import path_of_asset
from tfacts.formats.table_entries import Column, Entries, Unreadable, differences, of_constant, of_file, of_tensor
from tfacts.support.units import counted

ENTRY_RELATIONS = ("entry_counts", "entry_difference")
_MOST_ENTRIES = 30_000_000  # Once so many of a model are read, no further vocabulary is.


class EntryFacts:
    """`pairs` gives the vocabularies to compare. One pair at a time is in memory."""

    def __init__(self, old: Analysis, new: Analysis, pairs: Callable[[], Iterable[Row]]) -> None:
        self._sources = _Sources(old), _Sources(new)
        self._pairs = pairs

    @cached_property
    def rows(self) -> dict[str, list[Row]]:
        counts: list[Row] = []
        found: list[Row] = []
        for pair in sorted(self._pairs()):
            with suppress(Unreadable, OSError, CheckpointFault):
                old, new = (sources.entries(str(part)) for sources, part in zip(self._sources, pair, strict=True))
                sizes, kinds = differences(old, new)
                found += [(*pair, *row) for row in _described(kinds, sizes[0])]
                counts.append((*pair, *sizes))
        return {"entry_counts": counts, "entry_difference": found}


def _described(kinds: Iterable[tuple[str, int, str]], size: int) -> Iterator[Row]:
    for how, count, example in kinds:
        amount = counted(count, "key") if how == "added" else f"{count:,} of {counted(size, 'key')}"
        yield how, amount, example


class _Sources:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._module = analysis.module
        self._grouped = cache(analysis.grouped)
        self._entries_left = _MOST_ENTRIES

    def entries(self, part: str) -> Entries:
        if self._entries_left <= 0:
            raise Unreadable
        entries = self._read(part)
        self._entries_left -= len(entries.keys.codes)
        return entries

    def _read(self, part: str) -> Entries:
        folder = self._module.surroundings.folder
        for filename, layout, lines, offset in self._grouped("vocabulary_file").get(part, ()):
            if folder is None:
                raise Unreadable
            return of_file(folder, path_of_asset(filename), layout_named(layout), lines, int(offset))
        columns: dict[int, Column] = {}
        for column, op in self._grouped("vocabulary_constant").get(part, ()):
            columns[column] = of_constant(op.attributes["value"], self._module)
        for column, key in self._grouped("vocabulary_tensor").get(part, ()):
            if folder is None:
                raise Unreadable
            columns[column] = of_tensor(folder, key)
        return Entries.of(columns.get(1), columns.get(2))
