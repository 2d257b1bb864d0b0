"""Arguments and output that the commands share."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from tfacts.formats.detection import holds_protobuf_model
from tfacts.formats.inputs import Selection, input_paths
from tfacts.support.diagnostics import InputError
from tfacts.support.files import write_standard_output, write_text
from tfacts.support.input_protection import protect_inputs

Input = Annotated[
    str,
    typer.Argument(
        metavar="INPUT", help="A SavedModel folder; a GraphDef, MetaGraphDef or MLIR file; or - for standard input."
    ),
]
Output = Annotated[str, typer.Option("-o", metavar="FILE", help="Write here, not to standard output.")]
Force = Annotated[bool, typer.Option("--force", help="Let the new model replace the one that -o names.")]
PassOptions = Annotated[
    list[str] | None,
    typer.Option("--pass", metavar="'NAME{option=value}'", help="Give the rules this pass's options; it is not run."),
]
Tags = Annotated[
    str | None, typer.Option("--tags", metavar="TAG,...", help="Which MetaGraph to read. [default: serve]")
]
Feeds = Annotated[list[str] | None, typer.Option("--input", metavar="TENSOR", help="A tensor that a request feeds.")]
Fetches = Annotated[
    list[str] | None, typer.Option("--output", metavar="TENSOR", help="A tensor that a request fetches.")
]
Init = Annotated[list[str] | None, typer.Option("--init", metavar="NODE", help="A node that runs at load time.")]
Rules = Annotated[
    list[str] | None, typer.Option("--rules", metavar="FILE.dl", help="Rules of your own, to add to the built-in ones.")
]
Engine = Annotated[
    str | None, typer.Option("--engine", metavar="embedded|souffle", help="What runs the rules. [default: embedded]")
]
Stage = Annotated[
    str | None,
    typer.Option("--pipeline", metavar="serving|tpu", help="Ask about the model as this pipeline's last pass gets it."),
]


def _profile(context: typer.Context, is_wanted: bool) -> bool:
    if is_wanted:
        from tfacts.datalog.engine import profiled

        profile = context.with_resource(profiled())
        context.call_on_close(lambda: print(profile.table().rstrip(), file=sys.stderr))
    return is_wanted


Profile = Annotated[
    bool, typer.Option("--profile", callback=_profile, help="Show the time and rows of each rule, on standard error.")
]


def selection(
    tags: str | None, feeds: list[str] | None, fetches: list[str] | None, init: list[str] | None
) -> Selection:
    """Each flag may be repeated, or hold a list with commas."""

    def listed(values: list[str] | None) -> list[str]:
        return [name.strip() for value in values or () for name in value.split(",") if name.strip()]

    return Selection(None if tags is None else listed([tags]), listed(feeds), listed(fetches), listed(init))


def spare_inputs(sources: Iterable[str], rule_files: Iterable[Path], *outputs: str) -> None:
    """Refuse text outputs that would change an input. A command asks before it starts to work."""
    if files := [Path(output) for output in outputs if output != "-"]:
        protect_inputs(
            [*(path for source in sources for path in input_paths(source)), *rule_files], *files, may_add=True
        )


def emit(text: str, output: str) -> None:
    if output == "-":
        write_standard_output(text)
    elif holds_protobuf_model(Path(output)):
        raise InputError(output, "this would put text where a TensorFlow model belongs; choose another file")
    else:
        write_text(Path(output), text)
