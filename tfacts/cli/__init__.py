"""The command line."""

from __future__ import annotations

import gc
import signal
import sys

from tfacts.diagnostics import TfactsError


def main() -> None:
    gc.disable()  # a command is short, and frees next to nothing
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that partial output is removed
    try:
        from tfacts.cli.commands import application  # here, so that Ctrl-C is answered while it loads
        from tfacts.progress import show_progress

        show_progress()
        application(sys.argv[1:])(prog_name="tfacts")
    except TfactsError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except MemoryError:
        print("tfacts: error: there is not enough memory for this input", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # spares the collection at exit
