"""The page of `tfacts check`."""

from __future__ import annotations

from collections.abc import Sequence

from tfacts.checks.catalog import rules_with
from tfacts.checks.findings import SEVERITIES, UNREADABLE, Report
from tfacts.reports import summary
from tfacts.reports.html.drawing import draw_calls
from tfacts.reports.html.matrix import tabulate_resources
from tfacts.reports.html.templates import fill_page
from tfacts.support.escaping import printable_lines


def render(reports: Sequence[Report]) -> str:
    return fill_page(
        "page",
        reports=sorted(reports, key=lambda report: ("unreadable", *SEVERITIES, "clean").index(_state(report))),
        rules=rules_with(check for report in reports for check in report.user_checks),
        UNREADABLE=UNREADABLE,
        summary=summary,
        state=_state,
        printable_lines=printable_lines,
        draw_calls=draw_calls,
        tabulate_resources=tabulate_resources,
    )


def _state(report: Report) -> str:
    if report.error is not None:
        return "unreadable"
    if report.findings:
        return min((finding.severity for finding in report.findings), key=SEVERITIES.index)
    return "note" if report.blind_spots else "clean"
