"""Narrows a report to some rules, or to some of each finding's subjects."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from tfacts.checks.catalog import rules_with
from tfacts.checks.findings import SEVERITIES, Finding, Report, Severity, Suppressed
from tfacts.checks.messages import listing

_ONLY = " (this finding is only about "


class Subject(NamedTuple):
    rule: str
    name: str
    key: str


def subjects_of(finding: Finding) -> list[Subject]:
    """A finding about nothing in particular counts as one subject without a name."""
    if not finding.subjects:
        return [Subject(finding.rule, "", "\n".join(finding.keys) or finding.message)]
    return [Subject(finding.rule, *pair) for pair in zip(finding.subjects, finding.keys, strict=True)]


def select_rules(report: Report, names: Collection[str]) -> Report:
    return replace(report, findings=tuple(finding for finding in report.findings if finding.rule in names))


def rules_checked(report: Report, names: Collection[str]) -> set[str]:
    """Those of the rules that could have fired on this model: only their silence means anything."""
    known = rules_with(report.user_checks).values() if report.error is None else ()
    return {rule.name for rule in known if rule.name in names and set(rule.targets) & set(report.targets)}


def set_aside(report: Report, by: Literal["settings", "baseline"], excuse: Callable[[Subject], str | None]) -> Report:
    """Suppress each subject for which `excuse` has a reason. The finding stays for its other subjects."""
    findings, suppressed = [], list(report.suppressed)
    for finding in report.findings:
        groups: dict[str | None, list[Subject]] = defaultdict(list)
        for subject in subjects_of(finding):
            groups[excuse(subject)].append(subject)
        for reason, subjects in groups.items():
            part = finding if len(groups) == 1 else _narrowed(finding, subjects)
            if reason is None:
                findings.append(part)
            else:
                suppressed.append(Suppressed(part, reason, by))
    return replace(report, findings=tuple(findings), suppressed=tuple(suppressed))


def _narrowed(finding: Finding, subjects: Sequence[Subject]) -> Finding:
    names = tuple(subject.name for subject in subjects)
    whole = finding.message.partition(_ONLY)[0]  # the settings may have narrowed it before the baseline
    keys = tuple(subject.key for subject in subjects)
    return replace(finding, message=f"{whole}{_ONLY}{listing(names)})", subjects=names, keys=keys)


def exit_status(reports: Sequence[Report], fail_on: Severity | None) -> int:
    if not reports or any(report.error is not None for report in reports):
        return 2
    failing = () if fail_on is None else SEVERITIES[: SEVERITIES.index(fail_on) + 1]
    return int(any(finding.severity in failing for report in reports for finding in report.findings))
