"""`tfacts check --fix`: applies the passes that mend findings, and saves the model."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from tfacts.api import load
from tfacts.checks.discovery import find_models
from tfacts.checks.selection import select_rules
from tfacts.checks.settings import Settings
from tfacts.checks.suppressions import suppress
from tfacts.formats.inputs import Selection
from tfacts.formats.source import origin_of
from tfacts.support.diagnostics import InputError
from tfacts.support.input_protection import protect_inputs


def mend(inputs: Sequence[str], selection: Selection, settings: Settings, output: str, force: bool) -> None:
    """A finding that the settings ignore or suppress calls for no pass."""
    if output == "-":
        raise InputError("--fix", "say where the mended model goes, with -o; the input is never changed")
    paths = find_models(inputs)
    if len(paths) != 1:
        raise InputError("--fix", f"this mends one model at a time, and {len(paths)} were given")
    if settings.baseline:
        protect_inputs([settings.baseline], Path(output))
    model = load(paths[0], **selection._asdict(), rules=settings.rule_files, engine=settings.engine)
    if origin_of(model._module) is None:
        raise InputError(paths[0], "--fix mends a SavedModel or a GraphDef, and this is MLIR")
    selected = select_rules(model.check(settings.targets), settings.rules)
    (report,), _ = suppress([selected], settings.suppress, settings.rules)
    found = {finding.rule for finding in report.findings}
    mends = [(name, rule) for name, rule in model._analysis(())["mends"] if rule in found]
    # A table's initializer is unreachable until it is wired in.
    passes = sorted({name for name, _ in mends}, key=lambda name: (name != "initialize-tables", name))
    mended = model.rewrite(*passes)
    mended.save(output, force=force)
    lines = [
        f"{summary}, for {', '.join(rule for each, rule in mends if each == name)}"
        for name, summary in zip(passes, mended.summary, strict=True)
    ]
    lines += map(str, mended.diagnostics)
    lines.append(f"wrote {output}" if passes else f"no pass mends a finding; wrote {output} unchanged")
    sys.stderr.writelines(f"{line}\n" for line in lines)
