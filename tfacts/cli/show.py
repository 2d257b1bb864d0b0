"""`tfacts show`"""

import sys
from enum import StrEnum
from pathlib import PurePath
from typing import Annotated, Any

import typer

import tfacts
from tfacts.cli.options import Input, Output, Profile, Reading, takes_colour

Format = StrEnum("Format", ["TEXT", "JSON", "MARKDOWN", "HTML"])
_BY_SUFFIX = {
    ".json": Format.JSON,
    ".md": Format.MARKDOWN,
    ".markdown": Format.MARKDOWN,
    ".html": Format.HTML,
    ".htm": Format.HTML,
}


def show(
    *,
    source: Input,
    form: Annotated[
        Format | None, typer.Option("--format", help="How to show the model. [default: by the suffix of -o, or text]")
    ] = None,
    full: Annotated[
        bool, typer.Option("--all", help="Show every row, and every MetaGraph. JSON and HTML always do.")
    ] = False,
    output: Output = "-",
    reading: Reading,
    profile: Profile = False,
) -> None:
    """Show what a model is: its signatures, variables, tables, assets and ops."""
    form = form or _BY_SUFFIX.get(PurePath(output).suffix.lower(), Format.TEXT)
    rules = reading.rules()
    file = tfacts.OutputFile(output, inputs=[source], rules=rules)
    content, arguments = tfacts.InputFile(source), reading.arguments()

    def load(**selection: Any) -> tfacts.Model:
        (read,) = content.parts(split=False, rules=rules, **(arguments | selection))
        return read()

    model = load()
    sys.stderr.writelines(f"{each}\n" for each in model.warnings)
    summaries, status = [model.describe()], 0
    if reading.tags is None and (full or form in (Format.JSON, Format.HTML)):
        for tags in _other_tag_sets(summaries[0]):
            try:  # The flags that name tensors speak of the first MetaGraph.
                summaries.append(load(tags=tags, inputs=(), outputs=(), init=(), shapes=None).describe())
            except tfacts.InputError as error:  # One broken MetaGraph does not hide the others.
                print(error, file=sys.stderr)
                status = error.exit_code
    file.write(tfacts.render_summary(form, summaries, full=full, colour=takes_colour(output)))
    raise typer.Exit(status)


def _other_tag_sets(summary: tfacts.Summary) -> list[tuple[str, ...]]:
    """Each only once, since of MetaGraphs with the same tags a loader can reach only the first."""
    distinct = {frozenset(tags): tags for tags in summary.tag_sets}
    return [tags for key, tags in distinct.items() if key != frozenset(summary.tags)]
