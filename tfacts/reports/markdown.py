"""A summary for a job's page or a pull request, in GitHub's Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tfacts.checks.findings import Finding, Report
from tfacts.reports.summary import advice, basis, outcome, path, summary, suppression_note, title
from tfacts.support.escaping import printable, printable_lines

_MAX_BYTES = 1_000_000  # GitHub drops a step's whole summary if it is over 1 MiB
_PLAIN_WORD = re.compile(r"""["'(]*[^\W_](?:[^\W_]|[-'"(),;])*""")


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
            yield f"### {_code(report.model)}"
            yield from details


def _row(report: Report) -> str:
    checked = f"compared with {_code(report.compared_with)}" if report.compared_with else basis(report)
    return "| {} | {} | {} |".format(
        *(cell.replace("|", "\\|") for cell in (_code(report.model), outcome([report]), checked))
    )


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
            f"- {_code(entry.finding.rule)}: {_prose(entry.finding.message)} — {_prose(suppression_note(entry))}"
            for entry in report.suppressed
        )


def _finding(finding: Finding) -> str:
    return "\n".join(
        [
            f"**{finding.severity.capitalize()}** {_code(finding.rule)}: {_prose(finding.message)}",
            "",
            f"- **At:** {_code(finding.site)}",
            *(["- **Path:**"] if finding.path else []),
            *(f"  1. {_step(*step)}" for step in path(finding)),
            *(f"- **{label}:** {_prose(text)}" for label, text in advice(finding)),
        ]
    )


def _step(text: str, place: object) -> str:
    item = re.sub(r"^(\d+)([.)])", r"\1\\\2", _prose(text).lstrip())  # Unescaped, `1.` would start a nested list.
    return f"{item} ({_code(place)})" if place else item


def _prose(text: str) -> str:
    """A quoted or unusual word becomes code. A backslash would not stop a mention, an emoji or a bare link."""

    def word(match: re.Match[str]) -> str:
        stem = match[0].rstrip(".,:;")
        punctuation = match[0][len(stem) :]
        if quoted := re.fullmatch("'(.+)'", stem):
            return _code(quoted[1]) + punctuation
        return match[0] if not stem or _PLAIN_WORD.fullmatch(stem) else _code(stem) + punctuation

    return re.sub(r"\S+", word, printable(text))


def _code(value: object) -> str:
    text = printable(value) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
