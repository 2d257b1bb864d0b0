"""The command line."""

from __future__ import annotations

import gc
import sys

from tfacts.support.process import run_command


def main() -> None:
    gc.disable()  # a command is short, and frees next to nothing
    try:
        run_command(_dispatch)
    finally:
        gc.freeze()  # spares the collection at exit


def _dispatch() -> None:
    from tfacts.cli.commands import application  # here, so that Ctrl-C is answered while it loads
    from tfacts.support.progress import show_progress

    show_progress()
    application(sys.argv[1:])(prog_name="tfacts")
