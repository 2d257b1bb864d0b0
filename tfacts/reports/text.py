"""The text report, for a terminal or a log."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from textwrap import dedent

from tfacts.checks.findings import BLIND_SPOT, TARGETS, UNREADABLE, Finding, Report
from tfacts.reports.colours import Paint, painter
from tfacts.reports.summary import advice, basis, outcome, path, summary, suppression_note
from tfacts.support.escaping import defuse_commands, printable, printable_lines


def render(reports: Sequence[Report], colour: bool) -> str:
    paint = painter(colour)
    lines = []
    for report in reports:
        lines.append(f"{paint(report.model, 'bold')}: {outcome([report])}")
        if basis(report):
            lines.append(f"  {paint(basis(report), 'dim')}")
        if blocks := list(_blocks(report, paint)):
            lines += [*(line for block in blocks for line in ("", *block)), ""]
    if len(reports) != 1:
        lines.append(paint(summary(reports), "bold"))
    if colour:  # A hint is for a person at a terminal, and would only fill a log.
        lines += (paint(hint, "dim") for hint in islice(_hints(reports), 1))
    return defuse_commands("\n".join(lines).rstrip("\n") + "\n")


def _hints(reports: Sequence[Report]) -> Iterator[str]:
    for report in reports:
        if not set(report.targets).isdisjoint(TARGETS):
            yield from (f"'tfacts why MODEL {finding.rule}' shows the cause." for finding in report.findings)


def render_finding(finding: Finding) -> str:
    return defuse_commands(dedent("".join(f"{line}\n" for line in _finding(finding, painter(colour=False)))))


def _blocks(report: Report, paint: Paint) -> Iterator[list[str]]:
    if report.error is not None:
        yield [
            f"  {paint(f'error[{UNREADABLE}]', 'error')}: the model was not checked",
            *(f"    {line}" for line in printable_lines(report.error)),
        ]
    for finding in report.findings:
        yield list(_finding(finding, paint))
    if report.changes:
        yield [f"  {paint('changes', 'bold')}", *(f"    {printable(change.text)}" for change in report.changes)]
    if report.blind_spots:
        yield [
            f"  {paint(f'note[{BLIND_SPOT}]', 'note')}: the analysis could not follow everything",
            *(f"    {printable(spot.text)} {paint(f'({spot.site})', 'dim')}" for spot in report.blind_spots),
        ]
    if report.suppressed:
        yield [f"  {paint(f'{entry.finding.rule} {suppression_note(entry)}', 'dim')}" for entry in report.suppressed]


def _finding(finding: Finding, paint: Paint) -> Iterator[str]:
    def field(label: str, text: str) -> str:
        return f"    {paint(label, 'bold') if label else ''}{' ' * (10 - len(label))}{text}"

    yield f"  {paint(f'{finding.severity}[{finding.rule}]', finding.severity)}: {printable(finding.message)}"
    yield field("at", printable(finding.site))
    for index, (text, place) in enumerate(path(finding)):
        yield field("" if index else "path", f"{text} {paint(f'({place})', 'dim')}" if place else text)
    yield from (field(label.lower(), printable(text)) for label, text in advice(finding))
