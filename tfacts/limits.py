"""Bounds on input and work, far above real use. Each has an environment variable, which its refusal names."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from tfacts.diagnostics import InputError

_FACTORS = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9}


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
