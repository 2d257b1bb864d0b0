"""Aligns text in the cells of a terminal."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from itertools import accumulate

from tfacts.reports.colours import Paint
from tfacts.reports.show.listings import Column
from tfacts.support.escaping import printable

GAP = "  "
_WIDEST_PADDED = 120  # One huge name must not pad every other row.


def width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells, text))


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def shortened(text: str, room: int) -> str:
    """Cut out the middle, since names tend to differ at their ends."""
    if width(text) <= room:
        return text
    head = _start(text, (room - 3) // 2)
    return f"{head}...{_start(text[::-1], room - 3 - width(head))[::-1]}"


def _start(text: str, room: int) -> str:
    return text[: sum(used <= room for used in accumulate(map(_cells, text[:room])))]


def aligned(columns: Sequence[Column], rows: Sequence[Sequence[str]], room: int | None, paint: Paint) -> list[str]:
    """A line for each row. With `room`, the widest columns are cut until a line fits."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [min(max(map(width, cells)), _WIDEST_PADDED) for cells in zip(*rows, strict=True)]
    filled = [position for position, each in enumerate(widths) if each]
    while room is not None and sum(widths) + len(GAP) * (len(filled) - 1) > room:
        widths[widths.index(max(widths))] -= 1

    def cell(position: int, text: str) -> str:
        text = text if room is None else shortened(text, widths[position])
        padding, kind = " " * (widths[position] - width(text)), columns[position].kind
        if kind == "number":
            return padding + text
        return (paint(text, "dim") if kind == "remark" and text else text) + padding

    return [GAP.join(cell(position, row[position]) for position in filled).rstrip() for row in rows]
