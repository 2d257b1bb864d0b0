"""`tfacts diff`"""

from dataclasses import replace
from typing import Annotated

import typer

import tfacts
from tfacts.cli.options import Output, Profile, Reading
from tfacts.cli.reporting import Baseline, FailOn, Format, Ignore, Reports, Select, Update, finish

Old = Annotated[
    str,
    typer.Argument(metavar="OLD", help="The model that clients use now. Alone, a folder of versions: its two highest."),
]
New = Annotated[str | None, typer.Argument(metavar="[NEW]", help="The model that is to replace it.")]


def diff(
    *,
    old: Old,
    new: New = None,
    form: Format = None,
    reports: Reports = None,
    output: Output = "-",
    fail_on: FailOn = None,
    select: Select = None,
    ignore: Ignore = None,
    baseline: Baseline = None,
    update_baseline: Update = False,
    reading: Reading,
    profile: Profile = False,
) -> None:
    """Find what breaks a client when one model replaces another, and say what else changed.

    Exit status: 0 it can replace it; 1 findings at the failing severity; 2 the call or a model was not understood.
    """
    settings = tfacts.load_settings(
        reading.config,
        rules=reading.rule_files,
        engine=reading.engine,
        select=select,
        ignore=ignore,
        fail_on=fail_on,
        format=form,
        output=output,
        reports=reports,
        baseline=baseline,
        **reading.server_flags(),
    )
    if not reports:  # The files that the settings name hold the reports of `check`, which must not be overwritten.
        settings = replace(settings, reports=())
    finish(tfacts.DiffRun(old, new, settings, update_baseline=update_baseline, **reading.selection()).diff(), settings)
