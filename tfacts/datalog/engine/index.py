"""Finds the rows of a complete relation that have a given key.

A row is known by its position. The rows of one key form a chain, in their order, and -1 ends it. Most keys are
small numbers, for which an array serves, at a tenth of the memory of a dictionary.
"""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterable, MutableSequence, Sequence
from functools import cache
from itertools import compress, repeat
from operator import ge
from typing import Any, NamedTuple, TypeAlias

Column: TypeAlias = Sequence[Any]

FEWEST_PACKED = 50_000  # rows; a packed number takes longer to read, so it pays only where memory matters
_CROWDED = -2
_LONGEST_SHARED_CHAIN = 8
_MOST_SLOTS_PER_ROW = 16


class Index(NamedTuple):
    """A chain that starts in `slots` has only the right *lead*, which is one number of the key. Compare the rest."""

    slots: MutableSequence[int]  # the first row for each lead, or less than -1 if the whole key must be looked up
    hashed: dict[Any, int]  # the first row for each whole key
    following: MutableSequence[int]  # the next row of the chain, for each row

    def first(self, key: Any, lead: int) -> int:
        if self.slots and 0 <= lead < len(self.slots) and self.slots[lead] != _CROWDED:
            return self.slots[lead]
        return self.hashed.get(key, -1)

    def chain(self, position: int) -> list[int]:
        following, positions = self.following, []
        while position >= 0:
            positions.append(position)
            position = following[position]
        return positions


def hashed_index(columns: Sequence[Column]) -> Index:
    size = len(columns[0])
    keys = reversed(columns[0]) if len(columns) == 1 else zip(*map(reversed, columns), strict=True)
    index = Index([], {}, [-1] * size if size < FEWEST_PACKED else array("i", [-1]) * size)
    _link(index, keys, range(size - 1, -1, -1))
    return index


def slotted_index(column: Column) -> Index | None:
    """None unless the column holds numbers that are small for its length."""
    if isinstance(column, array):
        return _packed_index(column)
    size = len(column)
    if size >= FEWEST_PACKED or type(column[0]) is not int:
        return None
    ordered = sorted(column)  # Most columns are nearly sorted, and then this is far quicker than `min` and `max`.
    if not _fits_slots(ordered[0], ordered[-1], size):
        return None
    slots, following = [-1] * (ordered[-1] + 1), [-1] * size
    for position in reversed(_shared_positions(size.bit_length())[:size]):
        key = column[position]
        following[position] = slots[key]
        slots[key] = position
    return Index(slots, {}, following)


def _packed_index(column: array[int]) -> Index | None:
    import numpy as np  # slow to import

    keys = np.frombuffer(column, np.intc)
    if not _fits_slots(int(keys.min()), largest := int(keys.max()), len(keys)):
        return None
    order = np.argsort(keys, kind="stable")
    repeats = keys[order[1:]] == keys[order[:-1]]
    slots, firsts = array("i", [-1]) * (largest + 1), order[np.append(True, ~repeats)]
    np.frombuffer(slots, np.intc)[keys[firsts]] = firsts
    if len(firsts) == len(keys):
        return Index(slots, {}, _shared_ends(len(keys).bit_length()))
    following = array("i", [-1]) * len(keys)
    np.frombuffer(following, np.intc)[order[:-1][repeats]] = order[1:][repeats]
    return Index(slots, {}, following)


def _fits_slots(least: int, largest: int, rows: int) -> bool:
    return least >= 0 and largest <= _MOST_SLOTS_PER_ROW * rows


@cache
def _shared_positions(bits: int) -> list[int]:
    """A number of its own would take four times the memory of its place in a list."""
    return list(range(1 << bits))


@cache
def _shared_ends(bits: int) -> array[int]:
    """The chains of every index whose keys have one row each."""
    return array("i", [-1]) * (1 << bits)


def widened_index(narrow: Index, lead: Column, columns: Sequence[Column]) -> Index:
    """From the slotted index of `lead`, one for all the `columns`. Only the keys in long chains are hashed."""
    repeats = Counter(compress(lead, map(ge, narrow.following, repeat(0))))
    if not (crowded := [key for key, times in repeats.items() if times >= _LONGEST_SHARED_CHAIN]):
        return narrow
    index = Index(narrow.slots[:], {}, narrow.following[:])
    for key in crowded:
        positions = narrow.chain(narrow.slots[key])[::-1]
        _link(index, zip(*(map(column.__getitem__, positions) for column in columns), strict=True), positions)
        index.slots[key] = _CROWDED
    return index


def _link(index: Index, keys: Iterable[Any], positions: Iterable[int]) -> None:
    """The rows come last first."""
    _, hashed, following = index
    later = hashed.get
    for key, position in zip(keys, positions, strict=True):
        following[position] = later(key, -1)
        hashed[key] = position
