"""SARIF 2.1.0, with everything that GitHub code scanning needs to show an alert and to track it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from importlib.metadata import version
from typing import Any, TypeAlias
from urllib.parse import quote

from tfacts.checks.catalog import rules_with
from tfacts.checks.discovery import model_identity
from tfacts.checks.filtering import subjects_of
from tfacts.checks.findings import BLIND_SPOT, UNREADABLE, Finding, Report, Severity, Site
from tfacts.reports.paths import in_repository, repository
from tfacts.reports.summary import advice, basis_fields, change_fields, suppression_note
from tfacts.support.escaping import dump_json, printable, printable_lines
from tfacts.support.names import without_counters
from tfacts.support.urls import is_url

Json: TypeAlias = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(reports: Sequence[Report]) -> str:
    every = [result for report in reports for result in _results(report)]
    # GitHub ignores `suppressions` and opens an alert for each result, so the accepted ones are kept elsewhere.
    results = [result for result in every if "suppressions" not in result]
    properties = {
        "models": [{"model": report.model, **basis_fields(report)} for report in reports],
        "suppressed": [result for result in every if "suppressions" in result],
        **change_fields(reports),
    }
    invocation = {
        "executionSuccessful": all(report.error is None for report in reports),
        "toolExecutionNotifications": [notice for report in reports for notice in _notifications(report)],
    }
    driver = {"name": "tfacts", "version": version("tfacts"), "rules": list(_rules(reports, results))}
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results, "properties": properties}
    return dump_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [{**run, "columnKind": "unicodeCodePoints"}]})


def _rules(reports: Sequence[Report], results: Sequence[Json]) -> Iterator[Json]:
    checks = (check for report in reports for check in report.user_checks)
    known = rules_with(checks, (pair for report in reports for pair in report.severities))
    texts: dict[str, tuple[Severity, str, str]] = {
        rule.name: (rule.severity, rule.summary, rule.explanation) for rule in known.values()
    }
    texts[UNREADABLE] = (
        "error",
        "A model could not be read",
        "None of the checks ran on this model, so nothing is known of it. Correct the path, or export it again.",
    )
    texts[BLIND_SPOT] = (
        "note",
        "The analysis could not follow part of a model",
        "The checks may miss a fault that depends on this part of the model. Test it by serving the model.",
    )
    for result in results:
        texts.setdefault(result["ruleId"], (result["level"], result["ruleId"], result["ruleId"]))
    for name, (severity, summary, explanation) in texts.items():
        yield {
            "id": name,
            "shortDescription": _message(summary),
            "fullDescription": _message(explanation),
            "help": _message(explanation),
            "defaultConfiguration": {"level": severity},
            "properties": {
                "tags": ["correctness", "tensorflow"],
                "problem.severity": "recommendation" if severity == "note" else severity,
            },
        }


def _results(report: Report) -> Iterator[Json]:
    model = model_identity(report.model, repository())
    occurrences: Counter[str] = Counter()

    def result(rule: str, level: Severity, lines: Sequence[str], site: Site, identity: str = "") -> Json:
        digest = sha256(ascii((model, rule, identity)).encode()).hexdigest()[:32]
        occurrences[digest] += 1
        return {
            "ruleId": rule,
            "level": level,
            "message": _message(*lines),
            "locations": [_location(site)],
            # GitHub's uploader computes `primaryLocationLineHash` itself, and warns of any other value.
            "partialFingerprints": {"tfactsFinding/v1": f"{digest}:{occurrences[digest]}"},
            "properties": {"model": report.model},
        }

    def found(finding: Finding) -> Json:
        lines = [finding.message, *(f"{label}: {text}" for label, text in advice(finding))]
        identity = "\0".join(sorted(without_counters(subject.key) for subject in subjects_of(finding)))
        entry = result(finding.rule, finding.severity, lines, finding.site, identity)
        if finding.path:
            steps = [{"location": {**_location(step.site), "message": _message(step.text)}} for step in finding.path]
            entry["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
        return entry

    if report.error is not None:
        yield result(UNREADABLE, "error", printable_lines(report.error), Site(report.model))
    yield from map(found, report.findings)
    for entry in report.suppressed:
        suppression = {"kind": "external", "status": "accepted", "justification": suppression_note(entry)}
        yield {**found(entry.finding), "suppressions": [suppression]}
    for spot in report.blind_spots:
        yield result(BLIND_SPOT, "note", [spot.text], spot.site, without_counters(spot.text))


def _notifications(report: Report) -> Iterator[Json]:
    if report.error is not None:
        yield {
            "level": "error",
            "associatedRule": {"id": UNREADABLE},
            "message": _message(*printable_lines(report.error)),
            "locations": [_location(Site(report.model))],
        }


def _location(site: Site) -> Json:
    line, column = site.line or 1, site.column or 1  # GitHub wants a region even in a binary file
    location: Json = {
        "physicalLocation": {
            "artifactLocation": {
                "uri": quote(os.fsencode(in_repository(site.file)), "/:" if is_url(site.file) else "/")
            },
            "region": {"startLine": line, "startColumn": column, "endLine": line, "endColumn": column + 1},
        }
    }
    if site.node:
        location["logicalLocations"] = [{"fullyQualifiedName": printable(site.node)}]
    return location


def _message(*lines: str) -> Json:
    """Even in plain text, SARIF reads `{0}` as a placeholder and `[text](target)` as a link."""
    text = "\n".join(map(printable, lines)).replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}
