"""`tfacts why`"""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated

import typer

from tfacts.api import load
from tfacts.cli.common import (
    Engine,
    Feeds,
    Fetches,
    Init,
    Input,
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


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    DOT = "dot"
    MERMAID = "mermaid"


def why(
    source: Input,
    fact: Annotated[str, typer.Argument(metavar="FACT", help="""Such as 'read_only("bias")' or 'hoistable(17)'.""")],
    form: Annotated[Format, typer.Option("--format", help="How to show the explanation.")] = Format.TEXT,
    full: Annotated[bool, typer.Option("--full", help="Show every step, and explain every match.")] = False,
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
    """Explain why a fact holds, or what blocks it.

    An op is its number, or a string: "NODE", "NODE@function", "@function" or "LINE[:COL]". _ matches anything.
    """
    model = load(source, **selection(tags, feeds, fetches, init)._asdict(), **rule_options(rules, engine))
    spare_inputs([source], model._ruleset.files, output)
    model, passes = before_last_pass(model, pipeline, passes)
    answer = model.explain(fact, passes=passes, full=full)
    show = {"text": answer.__str__, "json": answer.to_json, "dot": answer.to_dot, "mermaid": answer.to_mermaid}
    emit(show[form](), output)
