"""Compares two releases of a model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tfacts.api.gate import CheckResult, Gate
from tfacts.api.loading import load
from tfacts.api.model import Model
from tfacts.api.rules import Rules
from tfacts.api.server import as_arguments
from tfacts.checks.batch import guarded
from tfacts.checks.findings import Report
from tfacts.checks.settings import Settings, load_settings
from tfacts.formats.locating import two_highest_versions
from tfacts.formats.source import require_chosen
from tfacts.queries.difference import FAILS_CHECK, Difference
from tfacts.support.diagnostics import InputError
from tfacts.support.memory import collector_paused
from tfacts.support.progress import step
from tfacts.support.shape_syntax import GivenShapes
from tfacts.support.snapshot import one_snapshot


@one_snapshot()
def diff(old: Model | str | Path, new: Model | str | Path | None = None) -> Report:
    """What keeps `new` from replacing `old`, as findings, and what else changed.

    Each is a model or its path. Without `new`, `old` is a folder of versions, and its two highest are compared.
    """
    if new is None:
        if isinstance(old, Model):
            raise InputError(old._name, "name a second model, or give the path of a folder of versions")
        old, new = two_highest_versions(str(old))
    return _compare(*(each if isinstance(each, Model) else load(each) for each in (old, new)))


@collector_paused()
@step("Comparing")
def _compare(old: Model, new: Model) -> Report:
    for each in (old, new):
        require_chosen(each._module)
    return Difference(old._module, new._module, new._ruleset).report(old._name, new._name)


class DiffRun:
    """Two paths as `diff` takes them, and the settings to judge the difference by: by default, the nearest."""

    def __init__(
        self,
        old: str | Path,
        new: str | Path | None = None,
        settings: Settings | None = None,
        *,
        update_baseline: bool = False,
        tags: Sequence[str] | None = None,
        inputs: Sequence[str] = (),
        outputs: Sequence[str] = (),
        init: Sequence[str] = (),
        shapes: GivenShapes | None = None,
    ) -> None:
        """Reads no model yet. Raises if a report or a new baseline would overwrite an input, or each other."""
        settings = settings or load_settings()
        self._tolerated = {*settings.ignore, *(name for name, severity in settings.severity if severity != "error")}
        self._gate = Gate("diff", settings, update_baseline)
        if "" in (old, new):
            raise InputError("diff", "an input is empty; for the working directory, write '.'")
        if old == new == "-":
            raise InputError("diff", "only one of the models can come from standard input")
        self.old, self.new = two_highest_versions(str(old)) if new is None else (str(old), str(new))
        selection = partial(load, tags=tags, inputs=inputs, outputs=outputs, init=init, shapes=shapes)
        self._load = partial(selection, rules=Rules(settings.ruleset), **as_arguments(settings.server))
        self._gate.protect([self.old, self.new])

    def diff(self) -> CheckResult:
        """The result has one report. If a model cannot be read, that has an `error`."""
        report = guarded(partial(_compare_paths, self._load, self.old), self.new)
        kept = (
            each for each in report.findings if each.rule != FAILS_CHECK or self._tolerated.isdisjoint(each.subjects)
        )
        return self._gate.judge([replace(report, findings=tuple(kept), compared_with=self.old)])


@one_snapshot()
def _compare_paths(read: Callable[[str], Model], old: str, new: str) -> Report:
    return _compare(read(old), read(new))
