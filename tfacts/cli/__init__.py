"""The command line."""

from __future__ import annotations

import gc
import signal
import sys
from typing import Annotated

import typer

from tfacts.cli.check import check
from tfacts.cli.facts import facts
from tfacts.cli.opt import opt
from tfacts.cli.query import query
from tfacts.cli.rewrite import describe_passes, rewrite
from tfacts.cli.rules import rules
from tfacts.cli.why import why
from tfacts.diagnostics import TfactsError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(check)
app.command()(rules)
app.command(epilog=describe_passes())(rewrite)
app.command()(query)
app.command()(why)
app.command()(facts)
app.command(context_settings={"ignore_unknown_options": True}, epilog=describe_passes())(opt)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        print(f"tfacts {version('tfacts')}")
        raise typer.Exit


@app.callback()
def _tfacts(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Check, analyse and rewrite TensorFlow graphs, without TensorFlow.

    Exit status: 0 done; 1 a check failed or a pass refused; 2 the input or the call was not understood.
    """


def main() -> None:
    gc.disable()  # a command is short, and frees next to nothing
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that partial output is removed
    try:
        app(prog_name="tfacts")
    except TfactsError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
    finally:
        gc.freeze()  # spares the collection at exit
