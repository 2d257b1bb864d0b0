"""The JSON report. Fields may be added; `format_version` rises when one is removed or changes its meaning."""

from __future__ import annotations

from collections.abc import Sequence

from tfacts.checks.findings import Finding, Report, Step
from tfacts.reports.summary import basis_fields, change_fields
from tfacts.support.escaping import dump_json

FORMAT_VERSION = 1


def render(reports: Sequence[Report]) -> str:
    return dump_json(
        {
            "format_version": FORMAT_VERSION,
            "findings": [_finding(report, finding) for report in reports for finding in report.findings],
            "suppressed": [
                {**_finding(report, entry.finding), "suppressed_by": entry.by, "reason": entry.reason}
                for report in reports
                for entry in report.suppressed
            ],
            **change_fields(reports),
            "models": [_model(report) for report in reports],
        }
    )


def _finding(report: Report, finding: Finding) -> dict[str, object]:
    return {
        "model": report.model,
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "predicts": finding.predicts,
        "fix": finding.fix,
        "site": finding.site._asdict(),
        "path": [_step(step) for step in finding.path],
        "subjects": finding.subjects,
        "names": finding.names,
        "entry_points": finding.entry_points,
        "fingerprint": finding.fingerprint,
    }


def _model(report: Report) -> dict[str, object]:
    return {
        "model": report.model,
        "error": report.error,
        **basis_fields(report),
        "targets": report.targets,
        "requests": report.requests,
        "load_steps": report.load_steps,
        "blind_spots": [_step(spot) for spot in report.blind_spots],
    }


def _step(step: Step) -> dict[str, object]:
    return {"text": step.text, "site": step.site._asdict()}
