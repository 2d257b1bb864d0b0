"""Pieces of HTML for a notebook, each of a bounded size.

Styles are inline, so they reach nothing else. Text takes the notebook's own colour, so it reads in any theme.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from markupsafe import Markup

from tfacts.checks.findings import BLIND_SPOT, UNREADABLE, Finding, Report, Severity
from tfacts.queries.entities import Entity
from tfacts.queries.tables import Cell, Table
from tfacts.reports.summary import advice, basis, outcome, path, placed, summary, suppression_note
from tfacts.support.escaping import printable
from tfacts.support.units import counted

MOST_ROWS = 50
_MOST_COLUMNS = 30
_MOST_LINES = 200
_MOST_BLOCKS = 100  # of all the reports together
_MOST_STEPS = 20
_LONGEST_TEXT = 500

_COLOURS = {"error": "#c62828", "warning": "#9a6700", "note": "#0969da"}  # White reads on each.
_DIM = "opacity:.7"
_CELL = "padding:.2em .7em;vertical-align:top;white-space:pre-wrap;border-bottom:1px solid #8884"


def shortened(text: str, longest: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= longest else f"{text[:longest]}..."


def element(tag: str, style: str, *children: object) -> Markup:
    """Each child that is not `Markup` is text."""
    inner = Markup().join(each if isinstance(each, Markup) else printable(shortened(str(each))) for each in children)
    return Markup('<{0} style="{1}">{2}</{0}>').format(tag, style, inner)


def fragment(*children: Markup) -> str:
    """The classes keep MathJax from reading a name with `$` in it as a formula."""
    opening = '<div class="tex2jax_ignore mathjax_ignore" style="text-align:left;line-height:1.4;overflow-x:auto">'
    return f"{opening}{Markup().join(children)}</div>"


def preformatted(text: str) -> Markup:
    if not text:
        return Markup()
    lines = text.rstrip("\n").split("\n")
    shown = (part for line in lines[:_MOST_LINES] for part in (line, Markup("\n")))
    style = "margin:0;color:inherit;background:none;white-space:pre"
    return element("pre", style, *shown) + _rest(len(lines) - _MOST_LINES, "line")


def heading(title: str, remark: str) -> Markup:
    return element("div", "margin-top:.8em", element("b", "margin-right:.4em", title), " ", remark)


def aside(*children: object) -> Markup:
    return element("div", _DIM, *children)


def fields(labelled: Iterable[tuple[str, object]]) -> Markup:
    cells = (cell for label, value in labelled for cell in (aside(label), element("div", "", value)))
    return element("div", "display:grid;grid-template-columns:max-content 1fr;column-gap:1em", *cells)


def grid(columns: Sequence[tuple[str, bool]], rows: Iterable[Sequence[object]]) -> Markup:
    """Each column has a title, and says whether it holds numbers."""
    styles = [f"{_CELL};text-align:{'right' if is_number else 'left'}" for _, is_number in columns]

    def line(tag: str, cells: Sequence[object]) -> Markup:
        return element("tr", "", *(element(tag, style, cell) for style, cell in zip(styles, cells, strict=True)))

    head = element("thead", "", line("th", [title for title, _ in columns]))
    body = element("tbody", "", *(line("td", row) for row in rows))
    return element("table", "border-collapse:collapse;color:inherit;margin:0;table-layout:auto", head, body)


def table(whole: Table) -> Markup:
    """The first rows, and how many there are."""
    columns = [(name, of in (int, float)) for name, of in zip(whole.columns, whole.types, strict=True)]
    rows = [[_cell(cell) for cell in row[:_MOST_COLUMNS]] for row in whole.labelled_rows()[:MOST_ROWS]]
    count = f"The first {len(rows)} of {len(whole):,} rows" if len(rows) < len(whole) else counted(len(rows), "row")
    return grid(columns[:_MOST_COLUMNS], rows) + aside(count) + _rest(len(columns) - _MOST_COLUMNS, "column")


def _cell(cell: Cell) -> object:
    if isinstance(cell, Entity):
        return element("span", "", cell.name, element("span", _DIM, " at ", cell.location))
    return cell


def reports(all_reports: Sequence[Report]) -> Markup:
    blocks = (block for report in all_reports for block in _blocks(report))
    shown = Markup().join(islice(blocks, _MOST_BLOCKS))
    if next(blocks, None):
        shown += aside("... and more; print() shows all")
    return shown if len(all_reports) == 1 else shown + heading(summary(all_reports), "")


def _blocks(report: Report) -> Iterator[Markup]:
    yield heading(report.model, outcome([report])) + aside(basis(report))
    if report.error is not None:
        yield _card("error", UNREADABLE, "the model was not checked", _lines(report.error.split("\n"), "line"))
    yield from map(finding, report.findings)
    if report.changes:
        yield heading("Changes", "") + _lines([each.text for each in report.changes], "change")
    if report.blind_spots:
        spots = _lines([placed(*spot) for spot in report.blind_spots], "blind spot")
        yield _card("note", BLIND_SPOT, "the analysis could not follow everything", spots)
    if report.suppressed:
        notes = [f"{entry.finding.rule} {suppression_note(entry)}" for entry in report.suppressed]
        yield aside(_lines(notes, "suppressed finding"))


def finding(found: Finding) -> Markup:
    steps = [("Path", _lines([placed(*step) for step in path(found)], "step"))] if found.path else []
    return _card(found.severity, found.rule, found.message, fields([("At", found.site), *steps, *advice(found)]))


def _card(severity: Severity, rule: str, message: str, details: Markup) -> Markup:
    colour = _COLOURS[severity]
    badge = element("span", f"background:{colour};color:#fff;padding:0 .4em;border-radius:3px", severity)
    title = element("div", "", badge, " ", element("b", "", rule), " ", message)
    style = f"margin:.6em 0;padding-left:.7em;border-left:3px solid {colour};overflow-wrap:anywhere"
    return element("div", style, title, details)


def _lines(lines: Sequence[str], noun: str) -> Markup:
    return Markup().join(element("div", "", line) for line in lines[:_MOST_STEPS]) + _rest(
        len(lines) - _MOST_STEPS, noun
    )


def _rest(number: int, noun: str) -> Markup:
    return aside(f"... and {counted(number, f'more {noun}')}") if number > 0 else Markup()
