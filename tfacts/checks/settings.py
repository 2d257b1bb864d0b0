"""The settings of `tfacts check`. They are a stored format: a later release must read what this one accepts."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeAlias

from tfacts.checks.catalog import Check, diff_rules, rules_with
from tfacts.checks.findings import DIFF, REPORT_FORMATS, SEVERITIES, TARGETS, Severity
from tfacts.checks.rule_settings import SHARED_KEYS, configured_ruleset, configured_server, settings_table
from tfacts.checks.settings_file import Entry, unknown
from tfacts.checks.suppressions import Suppression
from tfacts.checks.user_checks import all_checks, declared_checks
from tfacts.datalog.ruleset import Ruleset
from tfacts.ir.server import Server
from tfacts.support.arguments import listed
from tfacts.support.diagnostics import InputError
from tfacts.support.urls import is_url

_RuleName: TypeAlias = Callable[[Entry], str]

_FAIL_ON: dict[str, Severity | None] = {**{severity: severity for severity in SEVERITIES}, "never": None}


@dataclass(frozen=True)
class Settings:
    """Make these with `load_settings`, which validates them."""

    targets: tuple[str, ...] = ()  # If empty, each input gets its default.
    select: tuple[str, ...] = ()  # If empty, every rule is selected.
    has_select_flag: bool = False  # `select` is from a flag, and so is meant for this very command.
    ignore: tuple[str, ...] = ()
    fail_on: Severity | None = "error"
    format: str = "text"
    output: str = "-"
    reports: tuple[tuple[str, Path], ...] = ()
    baseline: Path | None = None
    jobs: int | None = None
    map_paths: tuple[tuple[str, str], ...] = ()  # Each folder as the server sees it, and where it is here.
    suppress: tuple[Suppression, ...] = ()
    severity: tuple[tuple[str, Severity], ...] = ()  # Each rule that gets another severity.
    ruleset: Ruleset = field(default_factory=Ruleset)
    server: Server = field(default_factory=Server)

    def checks(self) -> dict[str, Check]:
        """The built-in checks and then the user's, by name, with the severities of these settings."""
        return rules_with(declared_checks(self.ruleset), self.severity)

    @cached_property
    def rules(self) -> frozenset[str]:
        """The names of the rules whose findings `check` reports."""
        return self._selected(name for name, rule in all_checks(self.ruleset).items() if DIFF not in rule.targets)

    @cached_property
    def diff_rules(self) -> frozenset[str]:
        """The same for `diff`."""
        return self._selected(diff_rules())

    def _selected(self, names: Iterable[str]) -> frozenset[str]:
        """The two commands share the settings, so a setting that selects no rule of one leaves it all of them."""
        own = frozenset(names)
        selected = own.intersection(self.select)
        return (selected if selected or self.has_select_flag else own).difference(self.ignore)

    @property
    def outputs(self) -> list[tuple[str, str]]:
        """The format and path of each report to write."""
        return [(self.format, self.output), *((form, str(path)) for form, path in self.reports)]


def load_settings(
    config: str | Path | None = None,
    *,
    rules: Sequence[str | Path] | None = None,
    engine: str | None = None,
    targets: Sequence[str] | None = None,
    select: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    fail_on: str | None = None,
    format: str | None = None,
    output: str | Path = "-",
    reports: Sequence[str] | None = None,
    baseline: str | Path | None = None,
    jobs: int | None = None,
    map_paths: Sequence[str] | None = None,
    tf_version: str | None = None,
    custom_ops: Sequence[str] | None = None,
    verify_weights: bool | None = None,
) -> Settings:
    """Read the file `config`, or else the nearest. Each other argument is a flag, and replaces its setting."""
    table = settings_table(config)
    settings = _read_settings(table, rules, engine)
    if targets:
        settings = replace(settings, targets=_choices("--target", "target", targets, TARGETS))
    if select:
        chosen = _choices("--select", "rule", select, all_checks(settings.ruleset))
        still_ignored = tuple(name for name in settings.ignore if name not in chosen)
        settings = replace(settings, select=chosen, has_select_flag=True, ignore=still_ignored)
    if ignore:
        settings = replace(settings, ignore=_choices("--ignore", "rule", ignore, all_checks(settings.ruleset)))
    if jobs is not None and jobs < 0:
        raise InputError("--jobs", f"the number of workers cannot be {jobs}")
    return replace(
        settings,
        fail_on=settings.fail_on if fail_on is None else _FAIL_ON[_choice("--fail-on", "severity", fail_on, _FAIL_ON)],
        format=settings.format if format is None else _choice("--format", "format", format, REPORT_FORMATS),
        output=str(output),
        reports=tuple(map(_report, listed(reports))) if reports else settings.reports,
        baseline=Path(baseline) if baseline else settings.baseline,
        jobs=settings.jobs if jobs is None else jobs,
        map_paths=tuple(map(_mapped_path, listed(map_paths))) if map_paths else settings.map_paths,
        server=configured_server(table, tf_version, custom_ops, verify_weights),
    )


def _choice(flag: str, kind: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        raise InputError(flag, unknown(kind, name, known))
    return name


def _choices(flag: str, kind: str, values: Sequence[str], known: Collection[str]) -> tuple[str, ...]:
    names = (name for value in listed(values) for name in value.replace(",", " ").split())
    return tuple(_choice(flag, kind, name, known) for name in dict.fromkeys(names))


def _report(value: str) -> tuple[str, Path]:
    form, _, path = value.partition("=")
    if not path:
        raise InputError("--report", f"expected FORMAT=PATH, such as sarif=tfacts.sarif, and found '{value}'")
    return _choice("--report", "format", form, REPORT_FORMATS), Path(path)


def _mapped_path(value: str) -> tuple[str, str]:
    server, _, here = value.partition("=")
    if not server or not here:
        raise InputError("--map-path", "expected SERVER=HERE, such as /models=build/models")
    return server, here


def _mapped_paths(entry: Entry) -> tuple[tuple[str, str], ...]:
    return tuple(
        (server.string(), here.string() if is_url(here.string()) else str(here.path()))
        for server, here in entry.pairs()
    )


def _read_settings(table: Entry | None, rule_files: Sequence[str | Path] | None, engine: str | None) -> Settings:
    """The rule files are read first, since the other settings may name the checks that they declare."""
    entries = table.table([*_READERS, *_RULE_READERS, *SHARED_KEYS]) if table else {}
    ruleset = configured_ruleset(table, rule_files, engine)
    known = all_checks(ruleset)

    def rule_name(entry: Entry) -> str:
        if rule_files and entry.string() not in known:  # It may be a check of the files that --rules replaces.
            known.update(all_checks(configured_ruleset(table)))
        return entry.choice("rule", known)

    readers = _READERS | {key: partial(read, rule_name) for key, read in _RULE_READERS.items()}
    values = {key.replace("-", "_"): read(entries[key]) for key, read in readers.items() if key in entries}
    return Settings(**values, ruleset=ruleset)


def _rule_names(rule_name: _RuleName, entry: Entry) -> tuple[str, ...]:
    return tuple(map(rule_name, entry.items()))


def _severities(rule_name: _RuleName, entry: Entry) -> tuple[tuple[str, str], ...]:
    return tuple((rule_name(key), value.choice("severity", SEVERITIES)) for key, value in entry.pairs())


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
    "fail-on": lambda entry: _FAIL_ON[entry.choice("severity", _FAIL_ON)],
    "format": lambda entry: entry.choice("format", REPORT_FORMATS),
    "reports": lambda entry: tuple((name, path.path()) for name, path in entry.table(REPORT_FORMATS, "format").items()),
    "baseline": Entry.path,
    "jobs": Entry.count,
    "map-paths": _mapped_paths,
}
_RULE_READERS: dict[str, Callable[[_RuleName, Entry], Any]] = {
    "select": _rule_names,
    "ignore": _rule_names,
    "severity": _severities,
    "suppress": lambda rule_name, entry: tuple(_suppression(rule_name, item) for item in entry.items()),
}
