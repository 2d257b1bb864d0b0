"""`tfacts query`"""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated

import typer

from tfacts.api import load
from tfacts.cli.common import Engine, Feeds, Fetches, Init, Input, Output, PassOptions, Rules, Tags, emit, selection
from tfacts.reports.tables import format_json, format_table


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


def query(
    source: Input,
    relation: Annotated[str, typer.Argument(metavar="RELATION", help="Such as read_only, hoistable, stays or runs.")],
    form: Annotated[Format, typer.Option("--format", help="How to show the rows.")] = Format.TABLE,
    passes: PassOptions = None,
    output: Output = "-",
    tags: Tags = None,
    feeds: Feeds = None,
    fetches: Fetches = None,
    init: Init = None,
    rules: Rules = None,
    engine: Engine = None,
) -> None:
    """Show a fact or a derived relation, with names and source locations."""
    table = load(
        source, **selection(tags, feeds, fetches, init)._asdict(), rules=rules or (), engine=engine or "embedded"
    ).query(relation, passes=passes or ())
    emit(format_json(table) if form is Format.JSON else format_table(table), output)
