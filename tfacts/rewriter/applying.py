"""Applies one pass."""

from __future__ import annotations

from tfacts.datalog.analysis import Analysis
from tfacts.ir.verifier import verify
from tfacts.rewriter.base import Pass
from tfacts.support.diagnostics import InputError, RewriteRefused


def apply_verified(chosen: Pass, analysis: Analysis) -> None:
    """Edit `analysis.module` in place. If this raises, the module may be half edited."""
    chosen.apply(analysis)
    try:
        verify(analysis.module)
    except InputError as error:
        place, _, message = error.diagnostics[0]
        raise RewriteRefused(place, f"'{chosen.name}' would give an invalid module: {message}") from None
