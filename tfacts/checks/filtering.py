"""Narrows a report to some rules or to some of each finding's subjects, and changes severities."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from tfacts.checks.catalog import rules_with
from tfacts.checks.findings import Finding, Report, Severity, Suppressed, by_severity, configured_severity
from tfacts.checks.messages import listing, stable_key

_ONLY = " (this finding is only about "


class Subject(NamedTuple):
    rule: str
    name: str
    label: str
    key: str  # what a baseline stores
    older_key: str  # what one of version 1 stored


def subjects_of(finding: Finding) -> list[Subject]:
    """A finding with no subjects counts as having one, without a name."""
    rows = zip(finding.names, finding.subjects, finding.keys, strict=True) if finding.subjects else [("", "", "")]
    return [
        Subject(finding.rule, name, label, stable_key(finding.cause, name) + finding.occasion, older)
        for name, label, older in rows
    ]


def select_rules(report: Report, names: Collection[str]) -> Report:
    return replace(report, findings=tuple(finding for finding in report.findings if finding.rule in names))


def change_severities(report: Report, severities: tuple[tuple[str, Severity], ...]) -> Report:
    settings, known = dict(severities), rules_with(report.user_checks)
    findings = (
        replace(each, severity=configured_severity(each.severity, known[each.rule].severity, settings[each.rule]))
        if each.rule in settings
        else each
        for each in report.findings
    )
    return replace(report, findings=by_severity(findings), severities=severities)


def rules_checked(report: Report, names: Collection[str]) -> set[str]:
    """The rules among `names` that ran on this model. Only for these does no finding mean no fault."""
    known = rules_with(report.user_checks).values() if report.error is None else ()
    return {rule.name for rule in known if rule.name in names and set(rule.targets) & set(report.targets)}


def suppress_subjects(
    report: Report, by: Literal["settings", "baseline"], reason_for: Callable[[Subject], str | None]
) -> Report:
    """Suppress each subject for which `reason_for` gives a reason. The finding stays for its other subjects."""
    findings, suppressed = [], list(report.suppressed)
    for finding in report.findings:
        groups: dict[str | None, list[Subject]] = defaultdict(list)
        for subject in subjects_of(finding):
            groups[reason_for(subject)].append(subject)
        for reason, subjects in groups.items():
            part = finding if len(groups) == 1 else _narrowed(finding, subjects)
            if reason is None:
                findings.append(part)
            else:
                suppressed.append(Suppressed(part, reason, by))
    return replace(report, findings=tuple(findings), suppressed=tuple(suppressed))


def _narrowed(finding: Finding, subjects: Sequence[Subject]) -> Finding:
    labels = tuple(subject.label for subject in subjects)
    whole = finding.message.partition(_ONLY)[0]  # A suppression may have narrowed it before the baseline does.
    keys = tuple(subject.older_key for subject in subjects)
    return replace(finding, message=f"{whole}{_ONLY}{listing(labels)})", subjects=labels, keys=keys)
