"""The command line. It uses only the names that `tfacts` exports, and `tfacts.support`."""

import gc
import sys

from tfacts.support.process import run_command


def main() -> None:
    gc.disable()  # A command is short and makes little cyclic garbage, so collecting would only cost time.
    try:
        run_command(_dispatch)
    finally:
        gc.freeze()  # This skips the collection that Python runs at exit.


def _dispatch() -> None:
    from tfacts.cli.commands import application  # Imported late, so that Ctrl-C is handled while it loads.
    from tfacts.support.progress import show_progress

    show_progress()
    application(sys.argv[1:])(prog_name="tfacts")
