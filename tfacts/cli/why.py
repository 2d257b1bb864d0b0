"""`tfacts why`"""

from enum import StrEnum
from typing import Annotated

import typer

import tfacts
from tfacts.cli.options import Input, Output, PassOptions, Pipeline, Profile, Reading, SignatureName, before_last_pass

Format = StrEnum("Format", ["TEXT", "JSON", "DOT", "MERMAID"])


def why(
    *,
    source: Input,
    question: Annotated[
        str, typer.Argument(metavar="RULE|FACT", help="""Such as random-output, or 'read_only("bias")'.""")
    ],
    targets: Annotated[
        list[str] | None,
        typer.Option("--target", metavar="TARGET", help="As for 'tfacts check'. [default: chosen by the rule]"),
    ] = None,
    form: Annotated[Format, typer.Option("--format", help="How to show the explanation.")] = Format.TEXT,
    full: Annotated[
        bool, typer.Option("--full", help="Show every step with its rule, for every finding or match.")
    ] = False,
    passes: PassOptions = None,
    pipeline: Pipeline = None,
    signature: SignatureName = None,
    output: Output = "-",
    reading: Reading,
    profile: Profile = False,
) -> None:
    """Explain a finding of 'tfacts check', or why a fact holds or not.

    In a fact, _ matches anything. An op is its number, or "NODE", "NODE@function", "@function" or "LINE[:COL]".
    """
    rules = reading.rules()
    file = tfacts.OutputFile(output, inputs=[source], rules=rules)
    model, passes = before_last_pass(reading.load(source, rules), pipeline, signature, passes)
    answer = model.explain(question, passes=passes, targets=targets or (), full=full)
    show = {"text": answer.__str__, "json": answer.to_json, "dot": answer.to_dot, "mermaid": answer.to_mermaid}
    file.write(show[form]())
