"""Code may recurse on the nesting of a program, because this bounds it and makes room for it."""

from __future__ import annotations

from tfacts.support.diagnostics import InputError, Place
from tfacts.support.limits import DEPTH, make_room

_DEEPEST = 1000  # whatever the limit is: some recursion passes through built-in functions, whose stack cannot grow


class Nesting:
    def __init__(self) -> None:
        self._most = DEPTH.value()

    def reach(self, level: int, at: Place) -> None:
        if level > min(self._most, _DEEPEST):
            if self._most < _DEEPEST:
                raise DEPTH.exceeded(at, "this is nested")
            raise InputError(at, f"this is nested more than {_DEEPEST:,} levels, which is the most for a .dl file")
        make_room(level)
