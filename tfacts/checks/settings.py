"""The settings of `tfacts check`. They are a stored format: a later release must read what this one accepts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from tfacts.checks.catalog import TARGETS, Rule, rules_with
from tfacts.checks.findings import SEVERITIES, Severity, UserCheck
from tfacts.checks.rule_settings import rule_settings, settings_table
from tfacts.checks.settings_file import Entry
from tfacts.checks.suppressions import Suppression
from tfacts.checks.user_checks import declared_checks
from tfacts.datalog.ruleset import read_ruleset
from tfacts.reports import FORMATS

_RuleName: TypeAlias = Callable[[Entry], str]

FAIL_ON: dict[str, Severity | None] = {**{severity: severity for severity in SEVERITIES}, "never": None}


@dataclass(frozen=True)
class Settings:
    targets: tuple[str, ...] = ()  # none means the default for each input
    select: tuple[str, ...] = ()  # none means all
    ignore: tuple[str, ...] = ()
    fail_on: Severity | None = "error"
    format: str = "text"
    reports: tuple[tuple[str, Path], ...] = ()
    baseline: Path | None = None
    jobs: int | None = None
    suppress: tuple[Suppression, ...] = ()
    rule_files: tuple[Path, ...] = ()
    engine: str = "embedded"
    user_checks: tuple[UserCheck, ...] = ()  # those that `rule_files` declare

    @property
    def catalog(self) -> dict[str, Rule]:
        return rules_with(self.user_checks)

    @property
    def rules(self) -> frozenset[str]:
        return frozenset(self.select or self.catalog).difference(self.ignore)


def load_settings(file: Path | None, rule_files: Sequence[str] | None = None, engine: str | None = None) -> Settings:
    """Those of `file`, or else the nearest. The two flags come in here, since they decide which rules have a name."""
    table = settings_table(file)
    entries = table.table([*_READERS, *_RULE_READERS, "rules", "engine", "version"]) if table else {}
    files, engine = rule_settings(table, rule_files, engine)
    checks = declared_checks(read_ruleset(files, engine))
    known = rules_with(checks)

    def rule_name(entry: Entry) -> str:
        if rule_files and entry.string() not in known:  # it may be a check of the files that the flag replaces
            known.update(rules_with(declared_checks(read_ruleset(*rule_settings(table)))))
        return entry.choice("rule", known)

    readers = _READERS | {key: partial(read, rule_name) for key, read in _RULE_READERS.items()}
    values = {key.replace("-", "_"): read(entries[key]) for key, read in readers.items() if key in entries}
    return Settings(**values, rule_files=files, engine=engine, user_checks=checks)


def _rule_names(rule_name: _RuleName, entry: Entry) -> tuple[str, ...]:
    return tuple(map(rule_name, entry.items()))


def _suppression(rule_name: _RuleName, entry: Entry) -> Suppression:
    fields = entry.table(("rule", "reason", "model", "subject"))
    if "rule" not in fields:
        raise entry.error("this suppression names no rule; add rule = \"...\", as listed by 'tfacts rules'")
    if "reason" not in fields:
        raise entry.error('this suppression gives no reason; add reason = "why the finding is acceptable"')
    return Suppression(
        rule=rule_name(fields["rule"]),
        reason=fields["reason"].string(),
        model=fields["model"].string() if "model" in fields else None,
        subject=fields["subject"].string() if "subject" in fields else None,
        folder=entry.file.parent,
        place=entry,
    )


_READERS: dict[str, Callable[[Entry], Any]] = {
    "targets": lambda entry: tuple(item.choice("target", TARGETS) for item in entry.items()),
    "fail-on": lambda entry: FAIL_ON[entry.choice("severity", FAIL_ON)],
    "format": lambda entry: entry.choice("format", FORMATS),
    "reports": lambda entry: tuple((name, path.path()) for name, path in entry.table(FORMATS, "format").items()),
    "baseline": Entry.path,
    "jobs": Entry.count,
}
_RULE_READERS: dict[str, Callable[[_RuleName, Entry], Any]] = {
    "select": _rule_names,
    "ignore": _rule_names,
    "suppress": lambda rule_name, entry: tuple(_suppression(rule_name, item) for item in entry.items()),
}
