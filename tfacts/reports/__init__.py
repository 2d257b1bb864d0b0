"""Output formats. Each format of `tfacts check` is the module of its name, imported only when it is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from tfacts.support.diagnostics import InputError

if TYPE_CHECKING:
    from tfacts.checks.findings import Report, Severity


def render_reports(
    format: str, reports: Sequence[Report], *, fail_on: Severity | None = "error", colour: bool = False
) -> str:
    """One document for all the reports, which can always be encoded as UTF-8.

    `fail_on` is the lowest severity that is a JUnit failure, or None for no severity. `colour` applies to text.
    """
    from tfacts.checks.findings import REPORT_FORMATS, SEVERITIES  # `show` needs this package, but no findings.

    if format not in REPORT_FORMATS:
        raise InputError("--format", f"unknown format {format!r}; the formats are {', '.join(REPORT_FORMATS)}")
    if fail_on is not None and fail_on not in SEVERITIES:
        raise InputError("fail_on", f"expected None or one of {', '.join(SEVERITIES)}, and found {fail_on!r}")
    options: dict[str, dict[str, object]] = {"text": {"colour": colour}, "junit": {"fail_on": fail_on}}
    document: str = import_module(f"{__name__}.{format}").render(reports, **options.get(format, {}))
    return document
