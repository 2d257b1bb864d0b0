"""Which entry point reads and writes which resource."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from tfacts.checks.findings import Report

_LARGEST_UNFOLDED_MATRIX = 30
_LARGEST_UNFOLDED_GROUP = 5


class Row(NamedTuple):
    resources: list[str]
    kind: str
    cells: tuple[str, ...]  # "R", "W", "RW" or "", for each entry point
    in_finding: bool


class Matrix(NamedTuple):
    entry_points: list[str]
    rows: list[Row]


def tabulate_resources(report: Report) -> Matrix:
    """Many resources that are used alike share a row. Those in a finding lead, then those that a request writes."""
    requests = report.distinct_requests
    users = (use.entry_point for resource in report.resources for use in resource.uses)
    entry_points = list(dict.fromkeys((*requests, *report.load_steps, *users)))
    subjects = {name for finding in report.findings for name in finding.names}
    alike: dict[tuple[str, tuple[str, ...], bool], list[str]] = defaultdict(list)
    for resource in report.resources:
        marks = {use.entry_point: "R" * use.reads + "W" * use.writes for use in resource.uses}
        cells = tuple(marks.get(name, "") for name in entry_points)
        alike[resource.kind, cells, resource.resource in subjects].append(resource.label)

    rows = []
    for use, names in alike.items():
        fold = len(report.resources) > _LARGEST_UNFOLDED_MATRIX and len(names) > _LARGEST_UNFOLDED_GROUP
        rows += [Row(names, *use)] if fold else [Row([name], *use) for name in names]
    rows.sort(key=lambda row: (not row.in_finding, "W" not in "".join(row.cells[: len(requests)])))
    return Matrix(entry_points, rows)
