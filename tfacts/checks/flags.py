"""Lays the flags of `tfacts check` over the settings."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from tfacts.checks.catalog import TARGETS
from tfacts.checks.settings import FAIL_ON, Settings
from tfacts.checks.settings_file import unknown
from tfacts.reports import FORMATS
from tfacts.support.diagnostics import InputError


def with_flags(
    settings: Settings,
    *,
    targets: Sequence[str] | None = None,
    select: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    fail_on: str | None = None,
    form: str | None = None,
    reports: Sequence[str] | None = None,
    baseline: Path | None = None,
    jobs: int | None = None,
) -> Settings:
    """A flag that is given replaces its setting."""
    if targets:
        settings = replace(settings, targets=_choices("--target", "target", targets, TARGETS))
    if select:
        chosen = _choices("--select", "rule", select, settings.catalog)
        settings = replace(
            settings, select=chosen, ignore=tuple(name for name in settings.ignore if name not in chosen)
        )
    if ignore:
        settings = replace(settings, ignore=_choices("--ignore", "rule", ignore, settings.catalog))
    if not settings.rules:
        raise InputError("check", "every selected rule is also ignored, so nothing would be checked")
    return replace(
        settings,
        fail_on=settings.fail_on if fail_on is None else FAIL_ON[_choice("--fail-on", "severity", fail_on, FAIL_ON)],
        format=settings.format if form is None else _choice("--format", "format", form, FORMATS),
        reports=tuple(map(_report, reports)) if reports else settings.reports,
        baseline=baseline or settings.baseline,
        jobs=settings.jobs if jobs is None else jobs,
    )


def _choice(flag: str, kind: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        raise InputError(flag, unknown(kind, name, known))
    return name


def _choices(flag: str, kind: str, values: Sequence[str], known: Collection[str]) -> tuple[str, ...]:
    names = (name for value in values for name in value.replace(",", " ").split())
    return tuple(_choice(flag, kind, name, known) for name in dict.fromkeys(names))


def _report(value: str) -> tuple[str, Path]:
    form, _, path = value.partition("=")
    if not path:
        raise InputError("--report", f"expected FORMAT=PATH, such as sarif=tfacts.sarif, and found '{value}'")
    return _choice("--report", "format", form, FORMATS), Path(path)
