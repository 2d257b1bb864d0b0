"""One page that needs no other file and no network."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from tfacts.checks.catalog import rules_with
from tfacts.checks.findings import SEVERITIES, UNREADABLE, Report
from tfacts.reports import summary
from tfacts.reports.html.drawing import draw_calls
from tfacts.reports.html.matrix import tabulate_resources
from tfacts.support.escaping import printable, printable_lines

_HERE = Path(__file__).parent


def render(reports: Sequence[Report]) -> str:
    environment = Environment(
        loader=FileSystemLoader(_HERE),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        rules=rules_with(check for report in reports for check in report.user_checks),
        UNREADABLE=UNREADABLE,
        summary=summary,
        state=_state,
        printable_lines=printable_lines,
        draw_calls=draw_calls,
        tabulate_resources=tabulate_resources,
    )
    script = (_HERE / "page.js").read_text(encoding="utf-8")
    return environment.get_template("page.html").render(
        reports=sorted(reports, key=lambda report: ("unreadable", *SEVERITIES, "clean").index(_state(report))),
        style=Markup((_HERE / "page.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=Markup(b64encode(sha256(script.encode()).digest()).decode()),
    )


def _state(report: Report) -> str:
    if report.error is not None:
        return "unreadable"
    if report.findings:
        return min((finding.severity for finding in report.findings), key=SEVERITIES.index)
    return "note" if report.blind_spots else "clean"
