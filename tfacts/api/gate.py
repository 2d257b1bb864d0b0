"""What the settings make of some reports: the rules and severities, suppressions, baseline and exit status."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from tfacts.api.output import OutputFile
from tfacts.api.rules import Rules
from tfacts.checks.baseline import apply_baseline, read_baseline
from tfacts.checks.filtering import change_severities, rules_checked, select_rules
from tfacts.checks.findings import Report, exit_status
from tfacts.checks.settings import Settings
from tfacts.checks.suppressions import suppress
from tfacts.checks.user_checks import shadowing_warnings
from tfacts.reports import render_reports
from tfacts.reports.summary import summary
from tfacts.support.diagnostics import Diagnostic, InputError
from tfacts.support.escaping import printable
from tfacts.support.urls import refuse_url_as_output, require_readable


class CheckResult(NamedTuple):
    reports: list[Report]  # One for each model, in the order of the inputs.
    diagnostics: list[Diagnostic]  # Warnings and notes about the settings and the baseline.
    exit_status: int

    def __str__(self) -> str:
        return self._diagnostics_text() + render_reports("text", self.reports)

    def __repr__(self) -> str:
        return f"<CheckResult {summary(self.reports)}; exit status {self.exit_status}>"

    def _repr_html_(self) -> str:
        from tfacts.reports import notebook

        return notebook.fragment(notebook.preformatted(self._diagnostics_text()), notebook.reports(self.reports))

    def _diagnostics_text(self) -> str:
        return "".join(f"{printable(each)}\n" for each in self.diagnostics)


class Gate:
    def __init__(self, command: Literal["check", "diff"], settings: Settings, update_baseline: bool) -> None:
        self._rules = settings.diff_rules if command == "diff" else settings.rules
        if not self._rules:
            raise InputError(
                command, "every selected rule is also ignored, or is another command's, so nothing would be checked"
            )
        if update_baseline and settings.baseline is None:
            raise InputError("--update-baseline", "name the file, with --baseline or with 'baseline' in the settings")
        if settings.baseline:
            refuse_url_as_output(settings.baseline)
        self._settings = settings
        self._update_baseline = update_baseline
        self._baseline = read_baseline(settings.baseline, may_be_new=update_baseline) if settings.baseline else None

    def protect(self, inputs: Sequence[str]) -> None:
        """Raise if a report or a new baseline would overwrite an input, or each other."""
        for each in inputs:
            require_readable(each)
        written = [path for _, path in self._settings.outputs]
        _refuse_shared_files(written, self._settings.baseline)
        if self._baseline and self._baseline.is_new:  # An existing baseline may be updated wherever it lies.
            written.append(str(self._baseline.file))
        for path in written:
            OutputFile(path, inputs=inputs, rules=Rules(self._settings.ruleset))

    def judge(self, found: Sequence[Report]) -> CheckResult:
        settings = self._settings
        selected = [change_severities(select_rules(report, self._rules), settings.severity) for report in found]
        reports, unused = suppress(selected, settings.suppress, self._rules)
        diagnostics = [
            *shadowing_warnings(settings.ruleset),
            *_unchecked_rule_warnings(reports, self._rules.intersection(settings.select)),
            *unused,
        ]
        if self._baseline:
            reports, notes = apply_baseline(self._baseline, reports, self._rules, update=self._update_baseline)
            diagnostics += notes
        return CheckResult(reports, diagnostics, exit_status(reports, settings.fail_on))


def _refuse_shared_files(reports: Sequence[str], baseline: Path | None) -> None:
    taken = {os.path.realpath(baseline): "the baseline"} if baseline else {}
    for path in reports:
        real = os.path.realpath(path)
        if path == "-" or real.startswith(("/dev/", "/proc/")):
            continue
        if real in taken:
            raise InputError(path, f"a report would overwrite this, which is {taken[real]}")
        taken[real] = "another report"


def _unchecked_rule_warnings(reports: Sequence[Report], selected: frozenset[str]) -> Iterator[Diagnostic]:
    if any(report.error is None for report in reports):
        checked = {name for report in reports for name in rules_checked(report, selected)}
        for name in sorted(selected - checked):
            message = f"{name} is selected, but no target of this run checks it; see 'tfacts rules {name}'"
            yield Diagnostic("check", "warning", message)
