"""Bounds on input and work, far above real use. Each has an environment variable, which its refusal names."""

from __future__ import annotations

import os
import re
import sys
from typing import NamedTuple

from tfacts.support.diagnostics import InputError

_FACTORS = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9}
_FRAMES_PER_LEVEL = 20  # for a level of regions, and one of attributes inside them
_ORDINARY_FRAMES = 1000
_SHALLOW = 16  # levels that fit in any stack


class Limit(NamedTuple):
    variable: str
    default: int
    unit: str

    def value(self) -> int:
        text = os.environ.get(self.variable, "").strip()
        if not text:
            return self.default
        match = re.fullmatch(r"([1-9][0-9]{0,17})([KMG]?)", text.upper())
        if match is None:
            raise InputError(self.variable, f"expected a number of {self.unit}, such as 5000 or 20M, found '{text}'")
        return int(match[1]) * _FACTORS[match[2]]

    def exceeded(self, place: object, what: str) -> InputError:
        """`what` is the start of a sentence, such as "this file has"."""
        return InputError(place, f"{what} more than {self.value():,} {self.unit}; to allow more, set {self.variable}")


FILE_SIZE = Limit("TFACTS_MAX_FILE_SIZE", 4 * 10**9, "bytes")
DEPTH = Limit("TFACTS_MAX_DEPTH", 100, "levels")
ROWS = Limit("TFACTS_MAX_ROWS", 50 * 10**6, "rows")
LIMITS = (FILE_SIZE, DEPTH, ROWS)


def make_room(levels: int) -> None:
    """Lets code recurse on nesting that `DEPTH` allows.

    Python's limit is raised for good: the input that needs it lives on, and other threads may be using it.
    Recursion must not pass through built-in functions such as `map` or `join`, whose stack cannot grow.
    """
    if levels > _SHALLOW:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _ORDINARY_FRAMES + _FRAMES_PER_LEVEL * levels))
