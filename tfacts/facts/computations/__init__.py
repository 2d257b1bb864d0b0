"""A checksum of what each entry point computes, which no name, order or wrapper changes.

`expansion` unfolds the entry point into terms, `spelling` and `effects` say what counts of each op, and `writing`
hashes the terms.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from tfacts.facts.computations.entry_points import EntryPoints
from tfacts.facts.computations.terms import Budget, OverBudget
from tfacts.facts.computations.writing import Computation, Writer
from tfacts.facts.numbering import Numbering

__all__ = ["Computation", "computations"]

_LEAST_STEPS, _STEPS_PER_OP = 500_000, 100


def computations(ids: Numbering) -> Iterator[tuple[int, Computation]]:
    """Many signatures that share much would take quadratic time, so the last of those are left out."""
    budget = Budget(_LEAST_STEPS + _STEPS_PER_OP * len(ids.ops))
    with suppress(OverBudget):
        entry_points = EntryPoints(ids, budget)
        loading = entry_points.loading()
        for entry, roots in entry_points.requests():
            yield entry, Writer(loading, budget).write(roots)
