"""JUnit XML: a suite for each model, and a case for each finding."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import starmap
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tfacts.checks.findings import BLIND_SPOT, UNREADABLE, Report, Severity, failing_severities
from tfacts.reports.summary import basis, explanation, placed, suppression_note
from tfacts.support.escaping import printable, printable_lines
from tfacts.support.units import counted


def render(reports: Sequence[Report], fail_on: Severity | None) -> str:
    suites = Element("testsuites", name="tfacts")
    suites.extend([_suite(report, failing_severities(fail_on)) for report in reports])
    _count(suites)
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, encoding="us-ascii").decode()}\n'


def _suite(report: Report, failing: Sequence[Severity]) -> Element:
    suite = Element("testsuite", name=printable(report.model))
    if basis(report):
        SubElement(SubElement(suite, "properties"), "property", name="checked", value=basis(report))
    names: Counter[str] = Counter()

    def case(name: str) -> Element:
        names[name] += 1  # Viewers drop a case that repeats a name.
        unique = name if names[name] == 1 else f"{name} ({names[name]})"
        return SubElement(suite, "testcase", classname=printable(report.model), name=printable(unique))

    if report.error is not None:
        lines = printable_lines(report.error)
        SubElement(case(UNREADABLE), "error", type=UNREADABLE, message=lines[0]).text = "\n".join(lines)
    elif not report.findings:
        case("no findings")
    for finding in report.findings:
        test = case(f"{finding.rule}: {finding.message}")
        if finding.severity in failing:
            details = SubElement(test, "failure", type=finding.severity, message=printable(finding.message))
        else:
            details = SubElement(test, "system-out")
        details.text = f"{finding.severity}: " + "\n".join(explanation(finding))
    for entry in report.suppressed:
        SubElement(case(f"{entry.finding.rule}: {entry.finding.message}"), "skipped", message=suppression_note(entry))
    if report.blind_spots:
        message = f"the analysis has {counted(len(report.blind_spots), 'blind spot')}"
        SubElement(case(BLIND_SPOT), "skipped", message=message).text = "\n".join(starmap(placed, report.blind_spots))
    if report.changes:
        SubElement(suite, "system-out").text = "\n".join(printable(change.text) for change in report.changes)
    _count(suite)
    return suite


def _count(parent: Element) -> None:
    for total, tag in ("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
        parent.set(total, str(len(parent.findall(f".//{tag}"))))
