"""Bounds on input and work, far above real use. Each has an environment variable, which its refusal names."""

from __future__ import annotations

import os
import re
import sys
from typing import NamedTuple

from tfacts.support.diagnostics import InputError

_FACTORS = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9}
_FRAMES_PER_LEVEL = 20  # This covers a level of regions and a level of attributes inside them.
_ORDINARY_FRAMES = 1000
_SHALLOW = 16  # This many levels fit within Python's default recursion limit.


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
ARCHIVE_SIZE = Limit("TFACTS_MAX_ARCHIVE_SIZE", 100 * 10**9, "bytes")
ARCHIVE_RATIO = Limit("TFACTS_MAX_ARCHIVE_RATIO", 100, "times its size")
FILES = Limit("TFACTS_MAX_FILES", 100_000, "files")
STORE_WAIT = Limit("TFACTS_STORE_TIMEOUT", 20, "seconds")
LIMITS = (FILE_SIZE, DEPTH, ROWS, ARCHIVE_SIZE, ARCHIVE_RATIO, FILES, STORE_WAIT)


def check_depth(levels: int, place: object, what: str) -> None:
    """Refuse nesting beyond `DEPTH`, and raise Python's recursion limit so that code can recurse on the rest.

    The recursion limit is never lowered again, because the nested input lives on and other threads may use it.
    Recursion must not pass through built-in functions such as `map` or `join`, whose stack cannot grow.
    """
    if levels > DEPTH.value():
        raise DEPTH.exceeded(place, f"{what} is nested")
    if levels > _SHALLOW:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _ORDINARY_FRAMES + _FRAMES_PER_LEVEL * levels))
