"""Colour for a terminal."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from tfacts.support.escaping import printable

_STYLES = {"error": "1;31", "warning": "1;33", "note": "1;36", "clean": "32", "bold": "1", "dim": "2"}

# Escapes a text, and gives it a style.
Paint: TypeAlias = Callable[[object, str], str]


def painter(colour: bool) -> Paint:
    def paint(text: object, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{printable(text)}\x1b[0m" if colour else printable(text)

    return paint
