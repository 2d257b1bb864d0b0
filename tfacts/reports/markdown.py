"""A summary for a job's page or a pull request, in GitHub's Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tfacts.checks.findings import Finding, Report
from tfacts.reports.markdown_text import code, prose
from tfacts.reports.summary import advice, basis, outcome, path, summary, suppression_note, title
from tfacts.support.escaping import printable_lines

_MAX_BYTES = 1_000_000  # GitHub drops a step's whole summary if it is over 1 MiB


def render(reports: Sequence[Report]) -> str:
    kept, size = [], 0
    for block in _blocks(reports):
        size += len(block.encode()) + 2
        if size > _MAX_BYTES:
            kept.append("**This summary is cut short. The other formats hold the whole report.**")
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"


def _blocks(reports: Sequence[Report]) -> Iterator[str]:
    yield f"## {title(reports)}"
    yield f"**{summary(reports)}**"
    if reports:
        yield "\n".join(["| Model | Result | Checked |", "|---|---|---|", *map(_row, reports)])
    for report in sorted(reports, key=lambda report: report.error is None):
        if details := list(_details(report)):
            yield f"### {code(report.model)}"
            yield from details


def _row(report: Report) -> str:
    cells = (code(report.model), outcome([report]), basis(report, code))
    return "| {} | {} | {} |".format(*(cell.replace("|", "\\|") for cell in cells))


def _details(report: Report) -> Iterator[str]:
    if report.error is not None:
        yield "**The model could not be read**, and was not checked:"
        yield "\n".join(f"    {line}" for line in printable_lines(report.error))
    yield from map(_finding, report.findings)
    if report.changes:
        yield "**Changes:**"
        yield "\n".join(f"- {_step(change.text, '')}" for change in report.changes)
    if report.blind_spots:
        yield "**Blind spots**, which the analysis could not follow:"
        yield "\n".join(f"- {_step(*spot)}" for spot in report.blind_spots)
    if report.suppressed:
        yield "**Suppressed:**"
        yield "\n".join(
            f"- {code(entry.finding.rule)}: {prose(entry.finding.message)} — {prose(suppression_note(entry))}"
            for entry in report.suppressed
        )


def _finding(finding: Finding) -> str:
    return "\n".join(
        [
            f"**{finding.severity.capitalize()}** {code(finding.rule)}: {prose(finding.message)}",
            "",
            f"- **At:** {code(finding.site)}",
            *(["- **Path:**"] if finding.path else []),
            *(f"  1. {_step(*step)}" for step in path(finding)),
            *(f"- **{label}:** {prose(text)}" for label, text in advice(finding)),
        ]
    )


def _step(text: str, place: object) -> str:
    item = re.sub(r"^(\d+)([.)])", r"\1\\\2", prose(text).lstrip())  # Unescaped, `1.` would start a nested list.
    return f"{item} ({code(place)})" if place else item
