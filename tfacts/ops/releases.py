"""The releases of TensorFlow that a model can be judged by, and the tables that differ between them.

A line of such a table has an op, a span of releases and JSON. A span is `2.9-2.12`, or `2.13-` if it still holds.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from tfacts.ops.table import read_lines, read_rows

PYTHON = "python"  # in place of a release, for the ops that only the newest Python package registers


@cache
def graph_versions() -> Mapping[str, int]:
    """The `TF_GRAPH_DEF_VERSION` of each release."""
    return {name: int(version) for name, version in (line.split("\t") for line in read_lines("releases.tsv"))}


def releases() -> Sequence[str]:
    """The minor releases, oldest first."""
    return list(graph_versions())


@cache
def releases_in(span: str) -> Sequence[str]:
    if span == PYTHON:
        return [PYTHON]
    known, (first, last) = releases(), span.split("-")
    return known[known.index(first) : known.index(last or known[-1]) + 1]


def read_release_entry(table: str, op_type: str, release: str) -> Any:
    """The JSON of an op in that release; None if it has none."""
    rows = (row.split("\t") for row in read_rows(table, op_type))
    return next((json.loads(entry) for span, entry in rows if release in releases_in(span)), None)
