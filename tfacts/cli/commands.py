"""Puts the commands together. Each is the function of its name, in the module of its name."""

from collections.abc import Callable, Sequence
from importlib import import_module
from inspect import Parameter, Signature, signature
from textwrap import indent
from typing import Annotated, Any

import typer

import tfacts
from tfacts.cli.options import Reading

_COMMANDS = ("show", "check", "diff", "rules", "rewrite", "query", "why", "facts", "opt")


def application(arguments: Sequence[str]) -> typer.Typer:
    """Registers only the command that the arguments name, since importing all of them would slow every start."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_tfacts)
    for name in [each for each in arguments[:1] if each in _COMMANDS] or _COMMANDS:
        epilog = _describe_passes() if name in ("rewrite", "opt") and "--help" in arguments else None
        command = getattr(import_module(f"tfacts.cli.{name}"), name)
        summary, settings = (command.__doc__ or "").partition("\n")[0], {"ignore_unknown_options": name == "opt"}
        app.command(short_help=summary, epilog=epilog, context_settings=settings)(_with_reading_options(command))
    return app


def _with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no groups of options, so this shows it the fields of `Reading` in place of the parameter `reading`."""
    own = signature(command).parameters
    if "reading" not in own:
        return command
    shared = signature(Reading).parameters

    def run(**arguments: Any) -> None:
        reading = Reading(**{name: arguments.pop(name) for name in shared})
        command(**arguments, reading=reading)

    expanded = [each for name in own for each in (shared.values() if name == "reading" else [own[name]])]
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__signature__ = Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in expanded])  # type: ignore[attr-defined]
    return run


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
    # Click does not rewrap a paragraph that starts with \b.
    paragraphs = (f"\b\n{name}\n{indent(text, '  ')}" for name, text in tfacts.list_passes().items())
    return "\n\n".join(["Passes:", *paragraphs])
