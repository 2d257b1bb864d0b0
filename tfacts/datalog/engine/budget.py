"""Stops a rule that would not end, or would use up the memory first."""

from __future__ import annotations

from collections.abc import Callable, Sized

from tfacts.support.diagnostics import InputError, Place
from tfacts.support.limits import ROWS, Limit

STRIDE = 1 << 15  # rows that a rule may try, or characters that it may build, between two checks

_OWN_ROWS = 2 * 10**6
_GROWTH = 5
_TRIES_PER_ROW = 10
_CHARACTERS_PER_ROW = 100


def limit_for_own_rules(largest_read: int) -> Limit:
    """A lower row limit for users' rules, since a runaway rule takes a minute and gigabytes to reach the default."""
    return ROWS._replace(default=min(ROWS.default, max(_OWN_ROWS, _GROWTH * largest_read)))


class Budget:
    """Bounds the work of one stratum. The limit grows with the relations read, so it is recomputed when reached."""

    def __init__(self, limit: Callable[[], Limit], derived: Callable[[], int]) -> None:
        self._limit = limit
        self._derived = derived
        self._most = 0
        self._tries = 0
        self._characters = 0

    def check_rows(self, at: Place, count: int = 0) -> None:
        """`count` is the size of a range, or of what an aggregate has collected."""
        if self._is_past(max(count, self._derived()), 1):
            raise self._limit().exceeded(at, "this rule derives")

    def spend_tries(self, at: Place, left: int, found: Sized) -> int:
        """Called when a rule has used up its `STRIDE` of tries. Returns how many it may make before the next call."""
        self.check_rows(at, len(found))
        self._tries += STRIDE - left
        self._check(at, self._tries, _TRIES_PER_ROW, "tries", "combinations of rows")
        return STRIDE

    def spend_characters(self, at: Place, left: int) -> int:
        self._characters += STRIDE - left
        self._check(at, self._characters, _CHARACTERS_PER_ROW, "builds", "characters of text")
        return STRIDE

    def _is_past(self, count: int, per_row: int) -> bool:
        if count > self._most * per_row:
            self._most = self._limit().value()
        return count > self._most * per_row

    def _check(self, at: Place, count: int, per_row: int, verb: str, unit: str) -> None:
        if self._is_past(count, per_row):
            what = f"this rule {verb} more than {self._most * per_row:,} {unit}"
            raise InputError(at, f"{what}; to allow more, set {ROWS.variable} above {self._most}")
