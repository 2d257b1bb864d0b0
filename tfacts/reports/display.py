"""What `print`, `repr` and a notebook show of each kind of result."""

from __future__ import annotations

from tfacts.checks.findings import Finding, Report
from tfacts.queries.explanations.explanation import Explanation
from tfacts.queries.summary import Summary
from tfacts.queries.summary.parts import Assets, LookupTables, Signature, Signatures, Variables
from tfacts.queries.tables import Table
from tfacts.reports import explanations, notebook
from tfacts.reports import text as text_report
from tfacts.reports.show import fragments, listings, render_summary
from tfacts.reports.show.text import render_parts
from tfacts.reports.summary import outcome
from tfacts.reports.tables import format_table
from tfacts.support.escaping import printable
from tfacts.support.units import counted

_LONGEST_HEADLINE = 200


def text(value: object) -> str:
    """What the command line prints."""
    match value:
        case Report():
            return text_report.render([value], colour=False)
        case Finding():
            return text_report.render_finding(value)
        case Summary():
            return render_summary("text", value)
        case Signature():
            return render_parts([value])
        case Signatures():
            return render_parts(value.values()) or "No signatures\n"
        case Variables() | LookupTables() | Assets():
            return render_parts([_section(value)])
        case Table():
            return format_table(value)
        case Explanation():
            return explanations.render(value)
    raise TypeError(f"a {type(value).__name__} has no text")


def headline(value: object) -> str:
    """One short line. By default it is the first of the text."""
    match value:
        case Report():
            line = f"{value.model}: {outcome([value])}"
        case Signature():
            line = f"{value.name}: ({', '.join(value.inputs)}) -> {', '.join(value.outputs)}"
        case Signatures():
            line = f"({len(value):,}) {', '.join(value)}"
        case Variables() | LookupTables() | Assets():
            line = f"({len(value):,}) {', '.join(each.name for each in value[:_LONGEST_HEADLINE])}"
        case Table(columns=columns) if columns:
            line = f"({', '.join(columns)}): {counted(len(value), 'row')}"
        case _:
            line = str(value).partition("\n")[0]
    return notebook.shortened(printable(line).rstrip(), _LONGEST_HEADLINE)


def html(value: object) -> str:
    """A fragment for a notebook. By default it is the text."""
    match value:
        case Report():
            body = notebook.reports([value])
        case Finding():
            body = notebook.finding(value)
        case Summary():
            body = fragments.summary(value)
        case Signature():
            body = fragments.signatures([value])
        case Signatures() if value:
            body = fragments.signatures(list(value.values()))
        case Variables() | LookupTables() | Assets():
            body = fragments.section(_section(value))
        case Table(columns=columns) if columns:
            body = notebook.table(value)
        case _:
            body = notebook.preformatted(str(value))
    return notebook.fragment(body)


def _section(value: Variables | LookupTables | Assets) -> listings.Section:
    if isinstance(value, Variables):
        return listings.variables(value)
    return listings.tables(value) if isinstance(value, LookupTables) else listings.assets(value)
