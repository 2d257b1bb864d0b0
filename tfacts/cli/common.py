"""Arguments and output that the commands share."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from tfacts.diagnostics import InputError, write_text

Input = Annotated[str, typer.Argument(metavar="INPUT", help="An MLIR file, or - for standard input.")]
Output = Annotated[str, typer.Option("-o", metavar="FILE", help="Write here, not to standard output.")]
PassOptions = Annotated[
    list[str] | None,
    typer.Option("--pass", metavar="'NAME{option=value}'", help="Give the rules this pass's options; it is not run."),
]


def emit(text: str, output: str) -> None:
    if output != "-":
        write_text(Path(output), text)
        return
    try:
        sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # the reader has seen enough; typer ends quietly
    except OSError as error:
        raise InputError("<stdout>", f"cannot write: {(error.strerror or str(error)).lower()}") from None
