"""Computes the boxes and arrows of the call graph's drawing, in pixels."""

from __future__ import annotations

from collections import defaultdict
from itertools import accumulate, pairwise
from typing import NamedTuple

from tfacts.checks.findings import Report
from tfacts.reports.html.layout import Cell, lay_out
from tfacts.support.escaping import printable

_MAX_BOXES = 500
_MAX_LABEL = 34
_CHARACTER_WIDTH, _PADDING = 7.3, 20
_BOX_HEIGHT, _ROW_HEIGHT = 26, 38
_GUTTER, _MARGIN = 48, 24


class Box(NamedTuple):
    name: str
    label: str
    role: str  # request, load or function
    has_finding: bool
    x: int
    y: int
    width: int
    height: int = _BOX_HEIGHT


class Arrow(NamedTuple):
    caller: int  # an index of a box
    callee: int
    path: str
    recursive: bool


class Drawing(NamedTuple):
    boxes: list[Box]
    arrows: list[Arrow]
    width: int
    height: int
    left_out: int  # the number of functions that are not drawn


def draw_calls(report: Report) -> Drawing:
    callees, left_out = _nearest(report)
    layout = lay_out(callees)
    labels = {name: _label(name) for name in callees}
    widths = [0] * (1 + max(cell.column for cell in layout.cells.values()))
    for name, cell in layout.cells.items():
        widths[cell.column] = max(widths[cell.column], round(len(labels[name]) * _CHARACTER_WIDTH) + _PADDING)
    grid = _Grid(list(accumulate((width + _GUTTER for width in widths), initial=_MARGIN)), widths)

    roles = dict.fromkeys(report.load_steps, "load") | dict.fromkeys(report.distinct_requests, "request")
    with_findings = {"@" + finding.site.node.partition("@")[2] for finding in report.findings}
    boxes = [
        Box(name, labels[name], roles.get(name, "function"), name in with_findings, *grid.box(cell))
        for name, cell in layout.cells.items()
    ]
    index = {box.name: number for number, box in enumerate(boxes)}
    arrows = [
        Arrow(index[caller], index[callee], grid.forwards(route), False)
        for (caller, callee), route in layout.routes.items()
    ]
    arrows += [
        Arrow(index[caller], index[callee], grid.backwards(layout.cells[caller], layout.cells[callee]), True)
        for caller, callee in layout.recursive
    ]
    last_row = max(cell.row for route in (layout.cells.values(), *layout.routes.values()) for cell in route)
    height = 2 * _MARGIN + last_row * _ROW_HEIGHT + _BOX_HEIGHT
    return Drawing(boxes, arrows, grid.lefts[-1] - _GUTTER + _MARGIN, height, left_out)


def _nearest(report: Report) -> tuple[dict[str, list[str]], int]:
    """The callees of the entry points and of the functions closest to them, and the number of the others."""
    callees: dict[str, list[str]] = defaultdict(list)
    for caller, callee in dict.fromkeys(report.calls):
        callees[caller].append(callee)
    names = list(dict.fromkeys((*report.distinct_requests, *report.load_steps)))
    seen = set(names)
    for name in names:
        names += (callee for callee in callees[name] if callee not in seen)
        seen.update(callees[name])
    names += dict.fromkeys(name for call in report.calls for name in call if name not in seen)
    drawn = dict.fromkeys(names[:_MAX_BOXES])
    return {name: [callee for callee in callees[name] if callee in drawn] for name in drawn}, len(names) - len(drawn)


def _label(name: str) -> str:
    """TensorFlow starts most functions' names alike, and tells them apart at the end."""
    label = printable(name).replace("@__inference_", "@…", 1)
    half = _MAX_LABEL // 2
    return label if len(label) <= _MAX_LABEL else f"{label[: half - 1]}…{label[-half:]}"


class _Grid(NamedTuple):
    lefts: list[int]
    widths: list[int]

    def box(self, cell: Cell) -> tuple[int, int, int]:
        return self.lefts[cell.column], _MARGIN + cell.row * _ROW_HEIGHT, self.widths[cell.column]

    def sides(self, cell: Cell) -> tuple[int, int, int]:
        """The x of the left side and of the right side, and the y of their middle."""
        x, y, width = self.box(cell)
        return x, x + width, y + _BOX_HEIGHT // 2

    def forwards(self, route: list[Cell]) -> str:
        _, right, y = self.sides(route[0])
        path = [f"M{right} {y}"]
        for before, after in pairwise(route):
            if before.row != after.row:
                (_, right, y), (left, _, next_y) = self.sides(before), self.sides(after)
                middle = (right + left) // 2 - 4
                path.append(f"H{right}C{middle} {y} {middle} {next_y} {left - 8} {next_y}")
        return "".join(path) + f"H{self.lefts[route[-1].column]}"

    def backwards(self, caller: Cell, callee: Cell) -> str:
        """A recursive call's arrow leaves to the right, runs back between two rows, and enters from the left."""
        (_, right, y), (left, _, callee_y) = self.sides(caller), self.sides(callee)
        return f"M{right} {y + 7}h10V{y + _ROW_HEIGHT // 2}H{left - 16}V{callee_y + 7}H{left}"
