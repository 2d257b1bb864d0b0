"""`tfacts check`"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import tfacts
from tfacts.cli.options import Force, Profile, Reading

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
        help="serving, batching, tfrt, xla or tpu. [default: serving; for MLIR, all but batching]",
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
Baseline = Annotated[Path | None, typer.Option("--baseline", metavar="FILE", help="Accept the findings in this file.")]
Update = Annotated[bool, typer.Option("--update-baseline", help="First write the present findings to the baseline.")]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=1, metavar="N", help="How many models to check at once. [default: one per core]"),
]


def check(
    *,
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
    baseline: Baseline = None,
    update_baseline: Update = False,
    jobs: Jobs = None,
    reading: Reading,
    profile: Profile = False,
) -> None:
    """Find what will fail when a model is served or compiled.

    Exit status: 0 clean; 1 findings at the failing severity; 2 the call or a model was not understood.
    """
    settings = tfacts.load_settings(
        reading.config,
        rules=reading.rule_files,
        engine=reading.engine,
        targets=targets,
        select=select,
        ignore=ignore,
        fail_on=fail_on,
        format=form,
        output="-" if fix else output,
        reports=reports,
        baseline=baseline,
        jobs=0 if profile else jobs,  # The profile sees only this process, so it starts no workers.
        **reading.server_flags(),
    )
    run = tfacts.CheckRun(inputs, settings, update_baseline=update_baseline, **reading.selection())
    if fix:
        sys.stderr.writelines(f"{line}\n" for line in run.fix(output, force=force))
        run = tfacts.CheckRun([output], settings, update_baseline=update_baseline, **reading.selection())
    result = run.check()
    sys.stderr.writelines(f"{each}\n" for each in result.diagnostics)
    if not (("text", "-") in settings.outputs and sys.stdout.isatty()):  # On a terminal, the text report shows these.
        sys.stderr.writelines(f"{report.error}\n" for report in result.reports if report.error is not None)
    raise typer.Exit(result.exit_status if _write_reports(result.reports, settings) else 2)


def _write_reports(reports: list[tfacts.Report], settings: tfacts.Settings) -> bool:
    """Returns whether all were written. One that fails does not stop the others."""
    has_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    all_written = True
    for form, path in settings.outputs:
        try:
            text = tfacts.render_reports(form, reports, fail_on=settings.fail_on, colour=has_colour and path == "-")
            tfacts.OutputFile(path).write(text)
        except tfacts.InputError as error:
            print(error, file=sys.stderr)
            all_written = False
    return all_written
