"""Code may recurse on the nesting of a program, because this bounds it and makes room for it."""

from __future__ import annotations

import sys

from tfacts.diagnostics import InputError, Place
from tfacts.limits import DEPTH

_DEEPEST = 1000  # whatever the limit is: some recursion passes through built-in functions, whose stack cannot grow
_FRAMES_PER_LEVEL = 20
_ORDINARY_FRAMES = 1000
_SHALLOW = 16  # levels that fit in any stack


class Nesting:
    def __init__(self) -> None:
        self._most = DEPTH.value()

    def reach(self, level: int, at: Place) -> None:
        if level > min(self._most, _DEEPEST):
            if self._most < _DEEPEST:
                raise DEPTH.exceeded(at, "this is nested")
            raise InputError(at, f"this is nested more than {_DEEPEST:,} levels, which is the most for a .dl file")
        if level > _SHALLOW:
            sys.setrecursionlimit(max(sys.getrecursionlimit(), _ORDINARY_FRAMES + _FRAMES_PER_LEVEL * level))
