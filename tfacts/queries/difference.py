"""Reads the comparison of two models into a report."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tfacts.checks.catalog import rules
from tfacts.checks.changes import describe_changes
from tfacts.checks.findings import DIFF, Finding, Report, Step, by_severity
from tfacts.checks.messages import Evidence, evidence_of, listing, make_finding, site_of, worded_finding
from tfacts.checks.serving import ServingView
from tfacts.datalog.analysis import Analysis
from tfacts.datalog.comparison import compare
from tfacts.datalog.ruleset import Ruleset
from tfacts.formats.versions import readable_version, served_version
from tfacts.ir.core import Module, Operation

FAILS_CHECK = "fails-check"


class Difference:
    def __init__(self, old: Module, new: Module, ruleset: Ruleset) -> None:
        before, after = (Analysis(each.without_weights(), {}, ruleset) for each in (old, new))
        self._analysis, self._comparison = after, compare(before, after)
        self._module, self._old_versions = new, old.surroundings.versions
        self._ops: list[Any] = list(after.entities["Op"])
        self._requests: dict[Operation, list[str]] = {}
        for entry, name, phase in after["entry_point"]:
            if phase == "request":
                self._requests.setdefault(entry, []).append(name)

    def report(self, old_name: str, new_name: str) -> Report:
        return Report(
            new_name,
            findings=by_severity([*self._new_errors(), *self._findings()]),
            blind_spots=tuple(self._blind_spots()),
            targets=(DIFF,),
            requests=tuple(name for names in self._requests.values() for name in names),
            version=served_version(self._module.surroundings.versions),
            checked_version=readable_version(self._module.surroundings.versions),
            verify_weights=False,
            compared_with=old_name,
            compared_version=readable_version(self._old_versions),
            changes=describe_changes(self._rows("change")),
        )

    def _rows(self, relation: str) -> list[Any]:
        return sorted(self._comparison[relation])

    def _new_errors(self) -> Iterator[Finding]:
        """These keep the words and the place that `check` gives them."""
        if new := set(self._comparison["new_fault"]):
            for each in ServingView(self._analysis).findings("finding"):
                if (
                    (each.rule, each.cause) in new
                    and each.severity == "error"
                    and "serving" in rules()[each.rule].targets
                ):
                    finding = worded_finding(
                        FAILS_CHECK, "new", each.message, (each.rule,), each.site, each.path, each.entry_points
                    )
                    yield replace(finding, predicts=each.predicts, occasion=f"; {each.fingerprint}")

    def _findings(self) -> Iterator[Finding]:
        groups: dict[tuple[str, str, str], list[Evidence]] = {}
        for rule, cause, subject, detail, entry, op in self._rows("finding"):
            for name in self._requests.get(self._ops[entry], [None]):
                groups.setdefault((rule, cause, detail), []).append(
                    evidence_of(subject, name, self._ops[op], self._module)
                )
        for key, evidence in groups.items():
            evidence.sort(key=lambda each: each.entry != "serving_default")  # A message names only the first few.
            finding = make_finding(*key, evidence, site_of(evidence[0].op, self._module), ())
            yield replace(
                finding, occasion="".join(f"; {each}" for each in (*finding.entry_points, finding.detail) if each)
            )

    def _blind_spots(self) -> Iterator[Step]:
        groups: dict[str, list[tuple[int, str]]] = {}
        for op, text, name in self._rows("blind_spot"):
            groups.setdefault(text, []).append((op, name))
        for text, rows in groups.items():
            names = listing(list(dict.fromkeys(name for _, name in rows if name)))
            yield Step(f"{text} {names}".rstrip(), site_of(self._ops[rows[0][0]], self._module))
