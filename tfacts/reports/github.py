"""Workflow commands, which GitHub Actions turns into annotations."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import starmap

from tfacts.checks.findings import BLIND_SPOT, UNREADABLE, Report, Severity, Site
from tfacts.reports.paths import in_repository
from tfacts.reports.summary import basis, explanation, placed, summary
from tfacts.support.escaping import defuse_commands, printable, printable_lines

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(reports: Sequence[Report]) -> str:
    # GitHub shows only a step's first few annotations of each level, so unreadable models come first.
    lines = [
        _command("error", UNREADABLE, report, Site(report.model), printable_lines(report.error))
        for report in reports
        if report.error is not None
    ]
    lines += [
        _command(finding.severity, finding.rule, report, finding.site, explanation(finding))
        for report in reports
        for finding in report.findings
    ]
    lines += [
        _command("note", BLIND_SPOT, report, report.blind_spots[0].site, starmap(placed, report.blind_spots))
        for report in reports
        if report.blind_spots
    ]
    lines += [defuse_commands(f"{printable(report.model)}: {basis(report)}") for report in reports if basis(report)]
    lines += [defuse_commands(f"- {printable(change.text)}") for report in reports for change in report.changes]
    return "".join(f"{line}\n" for line in (*lines, summary(reports)))


def _command(severity: Severity, rule: str, report: Report, site: Site, lines: Iterable[str]) -> str:
    properties = {
        "file": in_repository(site.file),
        "line": site.line or 1,
        "col": site.column or 1,
        "title": f"{rule} in {report.model}",
    }
    settings = ",".join(f"{key}={printable(value).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items())
    message = "\n".join(lines).translate(_MESSAGE_ESCAPES)
    return f"::{'notice' if severity == 'note' else severity} {settings}::{message}"
