"""`tfacts query`"""

import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from textwrap import wrap
from typing import Annotated

import typer

import tfacts
from tfacts.cli.options import (
    INPUT_ARGUMENT,
    Output,
    PassOptions,
    Pipeline,
    Profile,
    Reading,
    SignatureName,
    before_last_pass,
)

Format = StrEnum("Format", ["TABLE", "CSV", "JSON", "PARQUET"])


def query(
    *,
    source: Annotated[str | None, INPUT_ARGUMENT] = None,
    goal: Annotated[
        str | None,
        typer.Argument(
            metavar="RELATION-OR-GOAL", help="Such as read_only, or 'writes(op, \"calls\"), op_kind(op, kind)'."
        ),
    ] = None,
    wants_list: Annotated[bool, typer.Option("--list", help="Show the public relations. Needs no INPUT.")] = False,
    form: Annotated[Format, typer.Option("--format", help="How to show the rows.")] = Format.TABLE,
    passes: PassOptions = None,
    pipeline: Pipeline = None,
    signature: SignatureName = None,
    output: Output = "-",
    reading: Reading,
    profile: Profile = False,
) -> None:
    """Show a relation or answer a goal, with names and source locations.

    With no goal, show the .output relations of --rules, or else start a prompt.
    """
    if form is Format.PARQUET and _is_terminal(output):
        raise tfacts.InputError("--format", "Parquet is not for a terminal; name a file with -o, or use a pipe")
    if wants_list and goal is not None:
        raise tfacts.InputError("--list", "this shows every relation, and takes no goal")
    rules = reading.rules()
    file = tfacts.OutputFile(output, inputs=[source] if source else [], rules=rules)
    if wants_list:
        file.write(_listing(rules.relations(), form))
        return
    if source is None:
        raise tfacts.InputError("query", "name an INPUT to ask about; --list shows the relations")
    model, options = before_last_pass(reading.load(source, rules), pipeline, signature, passes)

    def answer(goal: str) -> str | bytes:
        return tfacts.render_table(form, model.query(goal, passes=options))

    if goal is not None:
        file.write(answer(goal))
    elif rules.outputs:
        if len(rules.outputs) > 1 and form in (Format.CSV, Format.PARQUET):
            message = f"{form} holds one relation; name one of {', '.join(rules.outputs)} after INPUT"
            raise tfacts.InputError("--format", message)
        file.write(tfacts.render_table(form, {name: model.query(name, passes=options) for name in rules.outputs}))
    elif output == "-" and sys.stdin.isatty() and sys.stdout.isatty():
        from tfacts.cli.prompt import run_prompt

        run_prompt(answer, rules.relations(), _listing(rules.relations(), form), file)
    else:
        hint = "or mark a relation with .output" if reading.rule_files else "such as read_only"
        message = f"name a relation or a goal, {hint}; the prompt needs a terminal for its input and output"
        raise tfacts.InputError("query", message)


def _is_terminal(output: str) -> bool:
    if output == "-":
        return sys.stdout.isatty()
    with suppress(OSError):  # Writing to it will report the error.
        if Path(output).is_char_device():
            with Path(output).open("wb") as device:
                return device.isatty()
    return False


def _listing(relations: tfacts.Table, form: Format) -> str | bytes:
    if form is not Format.TABLE:
        return tfacts.render_table(form, relations)
    entries = ([f"{name}({columns})", *wrap(str(meaning), 76)] for name, columns, meaning in relations.rows)
    return "".join("\n    ".join(lines) + "\n" for lines in entries)
