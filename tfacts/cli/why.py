"""`tfacts why`"""

from enum import StrEnum
from typing import Annotated

import typer

import tfacts
from tfacts.cli.options import Input, Output, PassOptions, Pipeline, Profile, Reading, before_last_pass

Format = StrEnum("Format", ["TEXT", "JSON", "DOT", "MERMAID"])


def why(
    *,
    source: Input,
    fact: Annotated[str, typer.Argument(metavar="FACT", help="""Such as 'read_only("bias")' or 'hoistable(17)'.""")],
    form: Annotated[Format, typer.Option("--format", help="How to show the explanation.")] = Format.TEXT,
    full: Annotated[bool, typer.Option("--full", help="Show every step, and explain every match.")] = False,
    passes: PassOptions = None,
    pipeline: Pipeline = None,
    output: Output = "-",
    reading: Reading,
    profile: Profile = False,
) -> None:
    """Explain why a fact holds, or what blocks it.

    An op is its number, or a string: "NODE", "NODE@function", "@function" or "LINE[:COL]". _ matches anything.
    """
    rules = reading.rules()
    file = tfacts.OutputFile(output, inputs=[source], rules=rules)
    model, passes = before_last_pass(reading.load(source, rules), pipeline, passes)
    answer = model.explain(fact, passes=passes, full=full)
    show = {"text": answer.__str__, "json": answer.to_json, "dot": answer.to_dot, "mermaid": answer.to_mermaid}
    file.write(show[form]())
