"""The runs of releases in which an op type stays the same."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from tfacts.ops.kernels import KERNEL_TABLES
from tfacts.ops.releases import releases, releases_in
from tfacts.ops.table import read_rows

_DEFINITIONS = ("registry.tsv", "linked_ops.tsv")


@cache
def editions(op_type: str) -> Mapping[int, int]:
    """For the index of each release that has the op type, that of the first with the same definition and kernels."""
    tables = (*_DEFINITIONS, *KERNEL_TABLES.values())
    spans = [(table, row.partition("\t")[0]) for table in tables for row in read_rows(table, op_type)]
    first: dict[tuple[tuple[str, str], ...], int] = {}
    found = {}
    for index, release in enumerate(releases()):
        holding = tuple((table, span) for table, span in spans if release in releases_in(span))
        if any(table in _DEFINITIONS for table, _ in holding):
            found[index] = first.setdefault(holding, index)
    return found
