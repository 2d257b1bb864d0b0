"""`tfacts check`"""

import sys
from typing import Annotated

import typer

import tfacts
from tfacts.cli.options import Force, Profile, Reading
from tfacts.cli.reporting import Baseline, FailOn, Format, Ignore, Reports, Select, Update, finish

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT",
        help="A SavedModel, or a folder or archive to search for them; a GraphDef, MetaGraphDef or MLIR file; "
        "a models.config of TF Serving; the s3:// or gs:// URL of one of these; or - for standard input.",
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
Output = Annotated[str, typer.Option("-o", metavar="OUT", help="Write the report here; with --fix, the model.")]
Fix = Annotated[bool, typer.Option("--fix", help="Mend what a pass can mend, write the model to -o, and check that.")]
MapPaths = Annotated[
    list[str] | None,
    typer.Option("--map-path", metavar="SERVER=HERE", help="Find a folder of a models.config at this path or URL."),
]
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
    map_paths: MapPaths = None,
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
        map_paths=map_paths,
        **reading.server_flags(),
    )
    run = tfacts.CheckRun(inputs, settings, update_baseline=update_baseline, **reading.selection())
    if fix:
        sys.stderr.writelines(f"{line}\n" for line in run.fix(output, force=force))
        run = tfacts.CheckRun([output], settings, update_baseline=update_baseline, **reading.selection())
    finish(run.check(resources=any(form == "html" for form, _ in settings.outputs)), settings)
