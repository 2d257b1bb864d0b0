"""Code may recurse on the nesting of regions, attributes and types, because this bounds it and makes room for it."""

from __future__ import annotations

import sys

_FRAMES_PER_LEVEL = 20  # for a level of regions, and one of attributes inside them
_ORDINARY_FRAMES = 1000
_SHALLOW = 16  # levels that fit in any stack


def make_room(levels: int) -> None:
    """Python's limit is raised for good: the module that needs it lives on, and other threads may be using it.

    Recursion must not pass through built-in functions such as `map` or `join`, whose stack cannot grow.
    """
    if levels > _SHALLOW:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _ORDINARY_FRAMES + _FRAMES_PER_LEVEL * levels))
