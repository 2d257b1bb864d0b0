"""One run of `tfacts check`: from the inputs and the settings to the reports and the exit status."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from pathlib import Path

from tfacts.api import load
from tfacts.checks.baseline import Baseline, read_baseline
from tfacts.checks.batch import check_each
from tfacts.checks.discovery import find_models
from tfacts.checks.findings import Report, Severity
from tfacts.checks.selection import exit_status, rules_checked, select_rules
from tfacts.checks.settings import Settings
from tfacts.checks.suppressions import suppress
from tfacts.cli.common import emit, spare_inputs
from tfacts.datalog.ruleset import read_ruleset
from tfacts.formats.inputs import Selection
from tfacts.reports import render
from tfacts.support.diagnostics import Diagnostic, InputError
from tfacts.support.progress import track


def prepare(
    inputs: Sequence[str], settings: Settings, output: str, update_baseline: bool
) -> tuple[list[str], Baseline | None]:
    """The models and the baseline. Raises if a report or a new baseline would change an input."""
    if update_baseline and settings.baseline is None:
        raise InputError("--update-baseline", "name the file, with --baseline or with 'baseline' in the settings")
    if "" in inputs:
        raise InputError("check", "an INPUT is empty; for the working directory, write '.'")
    baseline = read_baseline(settings.baseline, may_be_new=update_baseline) if settings.baseline else None
    models = find_models(inputs)
    written = [output, *(str(path) for _, path in settings.reports)]
    _refuse_sharing(written, settings.baseline)
    if baseline and baseline.is_new:  # A file that is a baseline already is there to be updated, wherever it lies.
        written.append(str(baseline.file))
    spare_inputs(models, read_ruleset(settings.rule_files, settings.engine).files, *written)
    return models, baseline


def run(inputs: Sequence[str], selection: Selection, settings: Settings, output: str, update_baseline: bool) -> int:
    models, baseline = prepare(inputs, settings, output, update_baseline)
    outputs = [(settings.format, output), *((form, str(path)) for form, path in settings.reports)]
    _warn_of_hidden_relations(settings)

    reports = [select_rules(report, settings.rules) for report in _check(models, selection, settings)]
    _warn_of_unchecked_rules(reports, settings)
    reports, warnings = suppress(reports, settings.suppress, settings.rules)
    _say(*warnings)
    if baseline:
        baseline = _maintain(baseline, reports, settings.rules, update_baseline)
        reports = [baseline.apply(report) for report in reports]

    if not (("text", "-") in outputs and sys.stdout.isatty()):  # or they would be on the screen twice
        _say(*(report.error for report in reports if report.error is not None))
    is_written = [_write(form, path, reports, settings.fail_on) for form, path in outputs]
    return exit_status(reports, settings.fail_on) if all(is_written) else 2


def _refuse_sharing(outputs: Sequence[str], baseline: Path | None) -> None:
    taken = {os.path.realpath(baseline): "the baseline"} if baseline else {}
    for path in outputs:
        real = os.path.realpath(path)
        if path == "-" or real.startswith(("/dev/", "/proc/")):
            continue
        if real in taken:
            raise InputError(path, f"a report would overwrite this, which is {taken[real]}")
        taken[real] = "another report"


def _check(models: Sequence[str], selection: Selection, settings: Settings) -> list[Report]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    check = partial(_check_one, selection, settings.targets, settings.rule_files, settings.engine)
    ready: Iterable[Report] = check_each(models, check, cores if settings.jobs is None else settings.jobs)
    if len(models) > 1:
        ready = track("Checking", ready, len(models))
    by_model = {report.model: report for report in ready}
    return [by_model[model] for model in models]


def _check_one(selection: Selection, targets: Sequence[str], rules: Sequence[Path], engine: str, model: str) -> Report:
    return load(model, **selection._asdict(), rules=rules, engine=engine).check(targets=targets)


def _warn_of_hidden_relations(settings: Settings) -> None:
    declared = read_ruleset(settings.rule_files, settings.engine).user_declarations
    for name in ("check", "report"):
        if name in declared:
            message = f"this hides the built-in '{name}', so its rows are not reported; to add checks, remove the .decl"
            _say(Diagnostic(str(declared[name].at), "warning", message))


def _warn_of_unchecked_rules(reports: Sequence[Report], settings: Settings) -> None:
    if any(report.error is None for report in reports):
        checked = {name for report in reports for name in rules_checked(report, settings.rules)}
        for name in sorted(settings.rules.intersection(settings.select) - checked):
            message = f"{name} is selected, but no target of this run checks it; see 'tfacts rules {name}'"
            _say(Diagnostic("check", "warning", message))


def _maintain(baseline: Baseline, reports: Sequence[Report], rules: Collection[str], update: bool) -> Baseline:
    if update:
        present = baseline.updated(reports, rules)
        added, gone = (present.known - baseline.known).total(), (baseline.known - present.known).total()
        present.write()
        _say(Diagnostic(str(baseline.file), "note", f"wrote the baseline: {added} added, {gone} removed"))
        return present
    if gone := baseline.stale(reports, rules).total():
        message = f"{gone} of its entries no longer match a finding; --update-baseline removes them"
        _say(Diagnostic(str(baseline.file), "note", message))
    return baseline


def _write(form: str, path: str, reports: Sequence[Report], fail_on: Severity | None) -> bool:
    """A report that cannot be written does not stop the others."""
    colour = path == "-" and sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    try:
        emit(render(form, reports, fail_on=fail_on, colour=colour), path)
    except InputError as error:
        _say(error)
        return False
    return True


def _say(*diagnostics: object) -> None:
    for diagnostic in diagnostics:
        print(diagnostic, file=sys.stderr)
