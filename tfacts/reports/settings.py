"""The settings of `tfacts check`. They are a stored format: a later release must read what this one accepts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfacts.checks.catalog import TARGETS, rules
from tfacts.checks.findings import SEVERITIES, Severity
from tfacts.reports.formats import FORMATS
from tfacts.reports.settings_file import Entry, find_table, read_table
from tfacts.reports.suppressions import Suppression

VERSION = 1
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

    @property
    def rules(self) -> frozenset[str]:
        return frozenset(self.select or rules()).difference(self.ignore)


def load_settings(file: Path | None) -> Settings:
    """Those of `file`, or else the nearest from the working directory upwards."""
    table = read_table(file) if file else find_table(Path.cwd())
    if table is None:
        return Settings()
    # First, since a newer file may well have keys that are unknown here.
    if isinstance(table.value, dict) and "version" in table.value and table["version"].count() > VERSION:
        raise table["version"].error(
            f"these settings have version {table['version'].value}, and this tfacts reads up to {VERSION}; "
            "upgrade tfacts"
        )
    entries = table.table([*_READERS, "version"])
    return Settings(**{key.replace("-", "_"): read(entries[key]) for key, read in _READERS.items() if key in entries})


def _rule_names(entry: Entry) -> tuple[str, ...]:
    return tuple(item.choice("rule", rules()) for item in entry.items())


def _suppression(entry: Entry) -> Suppression:
    fields = entry.table(("rule", "reason", "model", "subject"))
    if "rule" not in fields:
        raise entry.error("this suppression names no rule; add rule = \"...\", as listed by 'tfacts rules'")
    if "reason" not in fields:
        raise entry.error('this suppression gives no reason; add reason = "why the finding is acceptable"')
    return Suppression(
        rule=fields["rule"].choice("rule", rules()),
        reason=fields["reason"].string(),
        model=fields["model"].string() if "model" in fields else None,
        subject=fields["subject"].string() if "subject" in fields else None,
        folder=entry.file.parent,
        place=entry,
    )


_READERS: dict[str, Callable[[Entry], Any]] = {
    "targets": lambda entry: tuple(item.choice("target", TARGETS) for item in entry.items()),
    "select": _rule_names,
    "ignore": _rule_names,
    "fail-on": lambda entry: FAIL_ON[entry.choice("severity", FAIL_ON)],
    "format": lambda entry: entry.choice("format", FORMATS),
    "reports": lambda entry: tuple((name, path.path()) for name, path in entry.table(FORMATS, "format").items()),
    "baseline": Entry.path,
    "jobs": Entry.count,
    "suppress": lambda entry: tuple(map(_suppression, entry.items())),
}
