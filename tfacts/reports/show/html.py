"""A summary as one page, which also draws where the bytes are."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tfacts.queries.summary import Summary
from tfacts.reports.html.templates import fill_page
from tfacts.reports.show import listings, shares, wording
from tfacts.reports.show.treemap import lay_out
from tfacts.support.escaping import printable
from tfacts.support.units import counted, human_bytes


def render(summaries: Sequence[Summary]) -> str:
    return fill_page(
        "show",
        summaries=summaries,
        listings=listings,
        shares=shares,
        wording=wording,
        lay_out=lay_out,
        counted=counted,
        human_bytes=human_bytes,
        percent=_percent,
        words=_words,
    )


def _words(label: str) -> list[str]:
    """The pieces between which a line may break."""
    return re.split(r"(?<=[/_])(?=\w)", printable(label))


def _percent(part: int, whole: int) -> str:
    return "<0.1%" if 1000 * part < whole else f"{part / whole:.1%}"
