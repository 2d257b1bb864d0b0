"""Checks many models under one set of settings, with their suppressions and baseline."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, groupby
from pathlib import Path

from tfacts.api.gate import CheckResult, Gate
from tfacts.api.loading import load
from tfacts.api.model import Model
from tfacts.api.rules import Rules
from tfacts.api.server import as_arguments
from tfacts.checks.batch import check_all
from tfacts.checks.discovery import find_models
from tfacts.checks.filtering import select_rules
from tfacts.checks.findings import Report
from tfacts.checks.server_config import Configs, Served
from tfacts.checks.settings import Settings, load_settings
from tfacts.checks.suppressions import suppress
from tfacts.formats.locating import names_server_config
from tfacts.support.arguments import listed
from tfacts.support.diagnostics import InputError
from tfacts.support.input_protection import protect_inputs
from tfacts.support.shape_syntax import GivenShapes, read_shapes
from tfacts.support.snapshot import one_snapshot


class CheckRun:
    """The models that `paths` name, hold or serve, and the settings to check them with: by default, the nearest."""

    @one_snapshot()
    def __init__(
        self,
        paths: Sequence[str | Path],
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
        self._settings = settings = settings or load_settings()
        self._gate = Gate("check", settings, update_baseline)
        if "" in listed(paths):
            raise InputError("check", "an INPUT is empty; for the working directory, write '.'")
        self._configs = Configs(settings.map_paths)
        self.models = list(dict.fromkeys(self._find(map(str, listed(paths)))))
        rules = Rules(settings.ruleset)
        server = as_arguments(settings.server)
        self._shapes = read_shapes(shapes)
        selection = partial(load, tags=tags, inputs=inputs, outputs=outputs, init=init)
        self._load = partial(selection, shapes=self._shapes, rules=rules, **server)
        self._gate.protect(self.models)

    def _find(self, inputs: Iterable[str]) -> Iterator[str]:
        for is_config, group in groupby(inputs, names_server_config):
            names = list(group)
            yield from chain.from_iterable(map(self._configs.add, names)) if is_config else find_models(names)

    def check(self, *, resources: bool = True) -> CheckResult:
        """A model that cannot be read gets a report with an `error`, and the others are still checked."""
        settings, configs = self._settings, self._configs
        models = [model for model in self.models if model not in configs.reports]
        check_one = partial(_check_one, self._load, settings.targets, resources, configs.served)
        checked = check_all(models, check_one, settings.jobs)
        reports = configs.reports | {report.model: configs.as_served(report) for report in checked}
        result = self._gate.judge([reports[model] for model in self.models])
        return result._replace(diagnostics=[*configs.diagnostics, *result.diagnostics])

    def fix(self, output: str | Path, *, force: bool = False) -> list[str]:
        """Apply the passes that mend the one model's findings, save it, and return lines that say what was done.

        A finding that the settings ignore or suppress is left alone.
        """
        settings = self._settings
        if output == "-":
            raise InputError("--fix", "say where the mended model goes, with -o; the input is never changed")
        if config := next(iter(self._configs.reports), None):
            raise InputError(config, "--fix mends a model, and this is a server's config; name one of its versions")
        if len(self.models) != 1:
            raise InputError("--fix", f"this mends one model at a time, and {len(self.models)} were given")
        if settings.baseline:
            protect_inputs([settings.baseline], Path(output))
        model = self._load(self.models[0])
        if model.kind == "MLIR":
            raise InputError(self.models[0], "--fix mends a SavedModel or a GraphDef, and this is MLIR")
        selected = select_rules(model.check(settings.targets), settings.rules)
        (report,), _ = suppress([selected], settings.suppress, settings.rules)
        fixes = _fixes(model, report)
        if self._shapes:  # They are assumed for the check, and the mended model still takes what it took.
            model = self._load(self.models[0], shapes=None)
        mended = model.rewrite(*fixes, copy=False)
        # A bare graph that is named as a SavedModel would lose its finding with that name, and still not load.
        wraps = mended.kind != "SavedModel" and any(each.rule == "unloadable-file" for each in report.findings)
        kept_links = mended.save(output, to="saved-model" if wraps else None, force=force)
        written = f"wrote {output} as a SavedModel" if wraps else f"wrote {output}"
        return [
            *map(str, mended.warnings),
            *(f"{line}, for {', '.join(rules)}" for line, rules in zip(mended.summary, fixes.values(), strict=True)),
            *map(str, (*mended.diagnostics, *kept_links)),
            written if fixes or wraps else f"no pass mends a finding; {written} unchanged",
        ]


def _check_one(
    read: Callable[[str], Model], targets: Sequence[str], resources: bool, served: Mapping[str, Served], path: str
) -> Report:
    model = read(path)
    if path in served:  # The rules then judge it as the latest in its base folder.
        _, versions, position = served[path]
        surroundings = model._module.surroundings._replace(versions=versions[: position + 1])
        model = Model(model._module._replace(surroundings=surroundings), model._ruleset, path)
    return model.check(targets, resources=resources)


def _fixes(model: Model, report: Report) -> dict[str, list[str]]:
    """The passes to apply, in order, each with the rules whose findings it mends."""
    found = {finding.rule for finding in report.findings}
    fixes: dict[str, list[str]] = {}
    for _, name, rule in model._analysis(())["fix_step"]:
        if rule in found:
            fixes.setdefault(name, []).append(rule)
    return fixes
