"""A summary and its parts for a notebook."""

from __future__ import annotations

from collections.abc import Sequence

from markupsafe import Markup

from tfacts.queries.summary import Summary
from tfacts.queries.summary.parts import Signature
from tfacts.reports import notebook
from tfacts.reports.show import listings, wording
from tfacts.reports.show.listings import Listing, Section

_MOST_SIGNATURES = 5  # in detail
_ROWS_IN_SUMMARY = 10


def summary(whole: Summary) -> Markup:
    sections = [*listings.contents(whole, full=False), *([listings.ops(whole)] if whole.ops else [])]
    return Markup().join(
        [
            notebook.heading(whole.model, wording.kind_text(whole)),
            notebook.fields(wording.overview(whole, full=False)),
            signatures(wording.ranked_signatures(whole), _ROWS_IN_SUMMARY),
            *(section(each, _ROWS_IN_SUMMARY) for each in sections),
        ]
    )


def signatures(listed: Sequence[Signature], most_rows: int = notebook.MOST_ROWS) -> Markup:
    detailed, rest = listed[:_MOST_SIGNATURES], listed[_MOST_SIGNATURES:]
    shown = Markup().join(_signature(each, most_rows) for each in detailed)
    return shown + section(listings.signatures_in_brief(rest), most_rows) if rest else shown


def _signature(signature: Signature, most_rows: int) -> Markup:
    verdicts = ", ".join(each.text for each in wording.verdicts(signature))
    remarks = notebook.fields(wording.remarks(signature, full=False))
    table = _table(listings.interface(signature, with_tensors=False), most_rows)
    return notebook.heading(f"Signature {signature.name}", verdicts) + remarks + table


def section(part: Section, most_rows: int = notebook.MOST_ROWS) -> Markup:
    return notebook.heading(part.title, part.totals) + _table([part.listing], most_rows)


def _table(parts: Sequence[Listing], most_rows: int) -> Markup:
    """The first rows of each listing. They have the same columns."""
    if not (filled := listings.filled_columns(parts)):
        return Markup()
    columns = [parts[0].columns[position] for position in filled]
    rows = (row for part in parts for row in part.rows[:most_rows])
    grid = notebook.grid(
        [(each.title, each.kind == "number") for each in columns], ([row[each] for each in filled] for row in rows)
    )
    return grid + Markup().join(
        notebook.aside(f"... {part.rest(most_rows)}") for part in parts if len(part.rows) > most_rows
    )
