"""`tfacts query`"""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from textwrap import wrap
from typing import Annotated

import typer

from tfacts.api import Model, Table, load
from tfacts.cli.common import (
    Engine,
    Feeds,
    Fetches,
    Init,
    Output,
    PassOptions,
    Profile,
    Rules,
    Stage,
    Tags,
    emit,
    selection,
    spare_inputs,
)
from tfacts.cli.rule_options import rule_options
from tfacts.cli.stages import before_last_pass
from tfacts.datalog.engine import Declaration
from tfacts.datalog.ruleset import read_ruleset
from tfacts.queries.vocabulary import Vocabulary, signature
from tfacts.reports import tables
from tfacts.support.diagnostics import InputError


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    PARQUET = "parquet"


def query(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="INPUT", help="A SavedModel folder; a GraphDef, MetaGraphDef or MLIR file; or - for standard input."
        ),
    ] = None,
    goal: Annotated[
        str | None,
        typer.Argument(
            metavar="RELATION-OR-GOAL", help="Such as read_only, or 'writes(op, \"calls\"), op_kind(op, kind)'."
        ),
    ] = None,
    wants_list: Annotated[bool, typer.Option("--list", help="Show the public relations. Needs no INPUT.")] = False,
    form: Annotated[Format, typer.Option("--format", help="How to show the rows.")] = Format.TABLE,
    passes: PassOptions = None,
    pipeline: Stage = None,
    output: Output = "-",
    tags: Tags = None,
    feeds: Feeds = None,
    fetches: Fetches = None,
    init: Init = None,
    rules: Rules = None,
    engine: Engine = None,
    profile: Profile = False,
) -> None:
    """Show a relation or answer a goal, with names and source locations.

    With no goal, show the .output relations of --rules, or else start a prompt.
    """
    if form is Format.PARQUET and _is_terminal(output):
        raise InputError("--format", "Parquet is not for a terminal; name a file with -o, or use a pipe")
    if wants_list:
        if goal is not None:
            raise InputError("--list", "this shows every relation, and takes no goal")
        ruleset = read_ruleset(**rule_options(rules, engine))
        spare_inputs([source] if source else [], ruleset.files, output)
        emit(_listing(Vocabulary(ruleset).public(), form), output)
        return
    if source is None:
        raise InputError("query", "name an INPUT to ask about; --list shows the relations")
    chosen = selection(tags, feeds, fetches, init)._asdict()
    model = load(source, **chosen, **rule_options(rules, engine))
    spare_inputs([source], model._ruleset.files, output)
    model, passes = before_last_pass(model, pipeline, passes)
    if goal is not None:
        emit(_format(model.query(goal, passes=passes), form), output)
    elif outputs := model._ruleset.outline.outputs:
        emit(_format_outputs(model, outputs, passes, form), output)
    elif output == "-" and sys.stdin.isatty() and sys.stdout.isatty():
        _prompt(model, passes, form)
    else:
        wanted = "name a relation or a goal, " + ("or mark a relation with .output" if rules else "such as read_only")
        raise InputError("query", f"{wanted}; the prompt needs a terminal for its input and output")


def _is_terminal(output: str) -> bool:
    if output == "-":
        return sys.stdout.isatty()
    with suppress(OSError):  # writing reports it
        if Path(output).is_char_device():
            with Path(output).open("wb") as device:
                return device.isatty()
    return False


def _format(table: Table, form: Format) -> str:
    match form:
        case Format.TABLE:
            return tables.format_table(table)
        case Format.CSV:
            return tables.format_csv(table)
        case Format.JSON:
            return tables.format_json(table)
        case Format.PARQUET:  # writing turns this back into the same bytes
            return tables.format_parquet(table).decode("utf-8", "surrogateescape")


def _format_outputs(model: Model, outputs: Sequence[str], passes: Sequence[str], form: Format) -> str:
    if form in (Format.CSV, Format.PARQUET):
        if len(outputs) > 1:
            raise InputError("--format", f"{form} holds one relation; name one of {', '.join(outputs)} after INPUT")
        return _format(model.query(outputs[0], passes=passes), form)
    named = {name: model.query(name, passes=passes) for name in outputs}
    return tables.format_named_json(named) if form is Format.JSON else tables.format_named_tables(named)


def _listing(relations: Mapping[str, Declaration], form: Format) -> str:
    if form is not Format.TABLE:
        rows = ((name, signature(each).removeprefix(name)[1:-1], each.doc) for name, each in relations.items())
        return _format(Table(("relation", "columns", "meaning"), list(rows), (str, str, str)), form)
    entries = ([signature(each), *wrap(each.doc, 76)] for each in relations.values())
    return "".join("\n    ".join(lines) + "\n" for lines in entries)


def _prompt(model: Model, passes: Sequence[str], form: Format) -> None:
    from tfacts.cli.prompt import converse

    relations = Vocabulary(model._ruleset).public()
    converse(lambda goal: _format(model.query(goal, passes=passes), form), relations, _listing(relations, form))
