"""Puts a call graph on a grid, with callers left of their callees and no line through a box."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple


class Cell(NamedTuple):
    column: int
    row: int


class Layout(NamedTuple):
    cells: dict[str, Cell]
    routes: dict[tuple[str, str], list[Cell]]  # from caller to callee, through an empty cell of each column between
    recursive: list[tuple[str, str]]  # the calls that close a cycle, and so point left


def lay_out(callees: Mapping[str, Sequence[str]]) -> Layout:
    """`callees` has a key for every name. Names are placed in the order of its keys."""
    order = _callers_first(callees)
    position = {name: index for index, name in enumerate(order)}
    forward = {name: [callee for callee in callees[name] if position[callee] > position[name]] for name in callees}
    columns = dict.fromkeys(callees, 0)
    for name in order:
        for callee in forward[name]:
            columns[callee] = max(columns[callee], columns[name] + 1)
    rows = _rows(forward, columns)

    def cell(name: str, column: int) -> Cell:
        return Cell(column, rows[name, column])

    cells = {name: cell(name, column) for name, column in columns.items()}
    routes = {
        (name, callee): [cells[name], *(cell(callee, step + 1) for step in range(columns[name], columns[callee]))]
        for name in forward
        for callee in forward[name]
    }
    return Layout(
        cells, routes, [(name, callee) for name in callees for callee in callees[name] if (name, callee) not in routes]
    )


def _callers_first(callees: Mapping[str, Sequence[str]]) -> list[str]:
    """Reverse postorder, in which only a call that closes a cycle goes backwards."""
    finished, seen = [], set()
    pending = [(name, False) for name in reversed(list(callees))]
    while pending:
        name, done = pending.pop()
        if done:
            finished.append(name)
        elif name not in seen:
            seen.add(name)
            pending += [(name, True), *((callee, False) for callee in reversed(callees[name]))]
    return finished[::-1]


def _rows(forward: Mapping[str, Sequence[str]], columns: Mapping[str, int]) -> dict[tuple[str, int], int]:
    """A row for each box, and for the lane that leads to it in earlier columns.

    The walk is depth first, and stays in its row for as long as it moves right.
    """
    rows: dict[tuple[str, int], int] = {}
    unused, row, previous = count(), 0, len(columns)
    pending = [(name, 0) for name in reversed(list(columns)) if columns[name] == 0]
    while pending:
        name, column = pending.pop()
        if (name, column) in rows:
            continue
        if column <= previous:
            row = next(unused)
        rows[name, column], previous = row, column
        following = forward[name] if column == columns[name] else [name]
        pending += ((callee, column + 1) for callee in reversed(following))
    return rows
