"""The options and the output of the commands that give findings."""

import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

import tfacts
from tfacts.cli.options import takes_colour

Format = Annotated[
    str | None,
    typer.Option(
        "--format", metavar="FORMAT", help="text, json, sarif, junit, github, markdown or html. [default: text]"
    ),
]
Reports = Annotated[
    list[str] | None, typer.Option("--report", metavar="FORMAT=PATH", help="Also write this format to this file.")
]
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


def finish(result: tfacts.CheckResult, settings: tfacts.Settings) -> NoReturn:
    """Write the diagnostics and the reports, and exit."""
    sys.stderr.writelines(f"{each}\n" for each in result.diagnostics)
    if not (("text", "-") in settings.outputs and sys.stdout.isatty()):  # On a terminal, the text report shows these.
        sys.stderr.writelines(f"{report.error}\n" for report in result.reports if report.error is not None)
    raise typer.Exit(result.exit_status if _write_reports(result.reports, settings) else 2)


def _write_reports(reports: list[tfacts.Report], settings: tfacts.Settings) -> bool:
    """Returns whether all were written. One that fails does not stop the others."""
    all_written = True
    for form, path in settings.outputs:
        try:
            text = tfacts.render_reports(form, reports, fail_on=settings.fail_on, colour=takes_colour(path))
            tfacts.OutputFile(path).write(text)
        except tfacts.InputError as error:
            print(error, file=sys.stderr)
            all_written = False
    return all_written
