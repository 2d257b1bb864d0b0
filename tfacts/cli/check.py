"""The flags of `tfacts check`. Every command imports this file, so the work is in `check_run`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from tfacts.cli.common import Engine, Feeds, Fetches, Force, Init, Profile, Rules, Tags, selection

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT",
        help="A SavedModel, or a folder to search for them; a GraphDef, MetaGraphDef or MLIR file; "
        "or - for standard input.",
    ),
]
Targets = Annotated[
    list[str] | None,
    typer.Option(
        "--target",
        metavar="TARGET",
        help="serving, tfrt, xla or tpu. [default: serving for a SavedModel, and all for other inputs]",
    ),
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format", metavar="FORMAT", help="text, json, sarif, junit, github, markdown or html. [default: text]"
    ),
]
Reports = Annotated[
    list[str] | None, typer.Option("--report", metavar="FORMAT=PATH", help="Also write this format to this file.")
]
Output = Annotated[str, typer.Option("-o", metavar="OUT", help="Write the report here; with --fix, the model.")]
Fix = Annotated[bool, typer.Option("--fix", help="Mend what a pass can mend, write the model to -o, and check that.")]
FailOn = Annotated[
    str | None,
    typer.Option(
        "--fail-on", metavar="SEVERITY", help="Exit 1 from this up: error, warning, note or never. [default: error]"
    ),
]
Select = Annotated[list[str] | None, typer.Option("--select", metavar="RULE,...", help="Report only these rules.")]
Ignore = Annotated[list[str] | None, typer.Option("--ignore", metavar="RULE,...", help="Do not report these rules.")]
Config = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="The settings. [default: the nearest tfacts.toml or pyproject.toml]"),
]
Baseline = Annotated[Path | None, typer.Option("--baseline", metavar="FILE", help="Accept the findings in this file.")]
Update = Annotated[bool, typer.Option("--update-baseline", help="First write the present findings to the baseline.")]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=1, metavar="N", help="How many models to check at once. [default: one per core]"),
]


def check(
    inputs: Inputs,
    targets: Targets = None,
    form: Format = None,
    reports: Reports = None,
    output: Output = "-",
    fix: Fix = False,
    force: Force = False,
    fail_on: FailOn = None,
    select: Select = None,
    ignore: Ignore = None,
    config: Config = None,
    baseline: Baseline = None,
    update_baseline: Update = False,
    jobs: Jobs = None,
    tags: Tags = None,
    feeds: Feeds = None,
    fetches: Fetches = None,
    init: Init = None,
    rules: Rules = None,
    engine: Engine = None,
    profile: Profile = False,
) -> None:
    """Find what will fail when a model is served or compiled.

    Exit status: 0 clean; 1 findings at the failing severity; 2 the call or a model was not understood.
    """
    from tfacts.checks.batch import NO_WORKERS
    from tfacts.checks.flags import with_flags
    from tfacts.checks.settings import load_settings
    from tfacts.cli.check_run import prepare, run

    settings = with_flags(
        load_settings(config, rules, engine),
        targets=targets,
        select=select,
        ignore=ignore,
        fail_on=fail_on,
        form=form,
        reports=reports,
        baseline=baseline,
        jobs=NO_WORKERS if profile else jobs,  # a worker's rules would not be measured
    )
    chosen = selection(tags, feeds, fetches, init)
    if fix:
        from tfacts.cli.check_fix import mend

        prepare(inputs, settings, "-", update_baseline)  # The reports must spare the original model too.
        mend(inputs, chosen, settings, output, force)
        inputs, output = [output], "-"
    raise typer.Exit(run(inputs, chosen, settings, output, update_baseline))
