"""Puts the commands together. Each is the function of its name, in the module of its name."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

_COMMANDS = ("check", "rules", "rewrite", "query", "why", "facts", "opt")


def application(arguments: Sequence[str]) -> typer.Typer:
    """With only the command that the arguments name, since loading them all takes as long as a small model."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_tfacts)
    for name in [each for each in arguments[:1] if each in _COMMANDS] or _COMMANDS:
        epilog = _describe_passes() if name in ("rewrite", "opt") and "--help" in arguments else None
        register = app.command(epilog=epilog, context_settings={"ignore_unknown_options": name == "opt"})
        register(getattr(import_module(f"tfacts.cli.{name}"), name))
    return app


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        typer.echo(f"tfacts {version('tfacts')}")
        raise typer.Exit


def _tfacts(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Check, analyse and rewrite TensorFlow graphs, without TensorFlow.

    Exit status: 0 done; 1 a check failed or a pass refused; 2 the input or the call was not understood.
    """


def _describe_passes() -> str:
    from tfacts.rewriter import known_passes
    from tfacts.rewriter.base import option_text

    paragraphs = ["Passes:"]
    for name, each in known_passes().items():
        lines = ["\b", name, f"  {each.__doc__}"]  # \b keeps the lines of a paragraph apart
        for option, field in each.option_fields().items():
            choices = "|".join(field.metadata["choices"]) or "true|false"
            lines += [f"  {option}={choices} (default: {option_text(field.default)})", f"    {field.metadata['help']}"]
        paragraphs.append("\n".join(lines))
    return "\n\n".join(paragraphs)
