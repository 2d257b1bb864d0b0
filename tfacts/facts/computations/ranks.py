"""An order for terms that have none, such as those that an op waits for. Names only break its ties."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

from tfacts.facts.computations.terms import Slot, Term
from tfacts.support.graphs import post_order

_MOST_NAMES = 4


class Rank(NamedTuple):
    code: int = 0  # a hash of what the term computes
    names: tuple[Sequence[str], ...] = ()  # of the first slots that it uses
    height: int = 0  # This tells apart equal updates that wait for each other.


class _Earlier(dict[Term, Sequence[Term]]):
    """What each term needs, short of a cycle and of the terms that have a number."""

    def __init__(self, numbers: Mapping[Term, int]) -> None:
        self._numbers = numbers

    def operands(self, term: Term) -> Sequence[Term]:
        return () if term in self._numbers else term.operands[: term.loops_from]

    def __missing__(self, term: Term) -> Sequence[Term]:
        has_waits = term.loops_from is None and term not in self._numbers
        return [*self.operands(term), *(term.waits if has_waits else ())]


class Ranks:
    """What has been written already is told by its number, or by the place of its first use."""

    def __init__(self, numbers: Mapping[Term, int], first_uses: Mapping[Slot, int]) -> None:
        self._numbers = numbers
        self._first_uses = first_uses
        self._earlier = _Earlier(numbers)
        self._ranks: dict[Term, Rank] = {}
        self._seen: set[Term] = set()

    def of(self, start: Term) -> Rank:
        for term in post_order(self._earlier, start, self._seen):
            self._ranks[term] = self._rank(term)
        return self._ranks[start]

    def _rank(self, term: Term) -> Rank:
        operands = [self._ranks.get(each, Rank()) for each in self._earlier.operands(term)]
        height = max((self._ranks.get(each, Rank()).height for each in self._earlier[term]), default=0)
        if term.label is None:
            return (operands[0] if operands else Rank())._replace(height=height)
        number = self._first_uses.get(term.slot) if term.slot else self._numbers.get(term)
        code = crc32(ascii((term.label, number, [each.code for each in operands])).encode())
        names = [natural(term.slot.name)] if term.slot else [name for each in operands for name in each.names]
        return Rank(code, tuple(names[:_MOST_NAMES]), height + 1)


def natural(name: str) -> Sequence[str]:
    """Keeps `dense`, `dense_9` and `dense_10` in the order in which they were made."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"_?([0-9]+)|/", name) if part]
