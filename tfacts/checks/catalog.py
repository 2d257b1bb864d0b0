"""The severity, targets and texts of each check. The folder `texts` has a file for each family of findings.

The rules give a check's name and one of its causes; see `finding` in rules/checks/findings.dl.
In a text, [one|many] agrees with the subjects and <one|many> with the entry points.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from tfacts.checks.findings import CONFIG, DIFF, SEVERITIES, TARGETS, Severity, UserCheck, configured_severity
from tfacts.support.cache import cached


class Cause(NamedTuple):
    """In each text, `{subjects}`, `{entries}` and `{detail}` stand for what the rules found."""

    message: str
    predicts: str
    fix: str
    severity: Severity
    key: str  # What version 1 of the formats calls it: its name, or that of the cause that it was split from.
    about_resources: bool  # Its subjects are variables or tables, which a finding calls by their labels.


class Check(NamedTuple):
    name: str
    severity: Severity
    targets: tuple[str, ...]  # The targets for which it runs.
    summary: str  # One line.
    explanation: str  # A paragraph, which ends with the usual fix.
    causes: Mapping[str, Cause]
    about_xla: bool = False  # It judges only what XLA compiles.

    @property
    def severities(self) -> tuple[Severity, ...]:
        """Every severity that its findings can have, the usual one first."""
        return tuple(dict.fromkeys((self.severity, *(cause.severity for cause in self.causes.values()))))

    def with_severity(self, severity: Severity) -> Check:
        causes = {
            name: cause._replace(severity=configured_severity(cause.severity, self.severity, severity))
            for name, cause in self.causes.items()
        }
        return self._replace(severity=severity, causes=causes)


@cache
def rules() -> dict[str, Check]:
    """The checks of serving come first and those of `diff` last. Within each, the most severe come first."""
    files = sorted(Path(__file__).with_name("texts").glob("*.toml"))
    texts = [file.read_bytes() for file in files]
    catalog = cached("checks", [*map(crc32, texts)], lambda: _parsed(texts))
    catalog.sort(key=lambda item: SEVERITIES.index(item[1]["severity"]))
    catalog.sort(key=lambda item: "serving" not in item[1].get("targets", TARGETS))
    catalog.sort(key=lambda item: CONFIG in item[1].get("targets", TARGETS))
    catalog.sort(key=lambda item: DIFF in item[1].get("targets", TARGETS))
    return {
        name: Check(
            name,
            entry["severity"],
            tuple(entry.get("targets", TARGETS)),
            entry["summary"],
            " ".join(entry["explanation"].split()),
            {key: _cause(key, cause, entry) for key, cause in entry["causes"].items()},
            entry.get("about_xla", False),
        )
        for name, entry in catalog
    }


def _parsed(texts: Iterable[bytes]) -> list[tuple[str, Any]]:
    import tomllib  # Most runs find the result in the cache.

    return [item for text in texts for item in tomllib.loads(text.decode()).items()]


def _cause(name: str, fields: dict[str, Any], check: dict[str, Any]) -> Cause:
    """A cause has its check's `severity` and `about_resources`, unless it gives its own."""
    inherited = {"severity": check["severity"], "key": name, "about_resources": check.get("about_resources", False)}
    return Cause(**inherited | fields)


def diff_rules() -> set[str]:
    """A user's check may have one of these names, since `diff` runs none of those."""
    return {name for name, rule in rules().items() if DIFF in rule.targets}


def rules_with(checks: Iterable[UserCheck], severities: Iterable[tuple[str, Severity]] = ()) -> dict[str, Check]:
    """The built-in rules, and then the user's, which every target checks. `severities` are the settings'."""
    known = rules() | {
        name: Check(name, severity, TARGETS, summary, f"{summary.rstrip('.')}. Fix: {fix}" if fix else summary, {})
        for name, severity, summary, fix in checks
    }
    return known | {name: known[name].with_severity(severity) for name, severity in severities if name in known}
