"""`tfacts facts`"""

from pathlib import Path
from typing import Annotated

import typer

from tfacts.cli.options import Input, PassOptions, Reading


def facts(
    *,
    source: Input,
    output: Annotated[Path, typer.Option("-o", metavar="DIR", help="The folder to write to.")],
    passes: PassOptions = None,
    reading: Reading,
) -> None:
    """Write the facts and the rules, ready for: cd DIR && souffle rules.dl"""
    reading.load(source, reading.rules()).write_facts(output, passes=passes or ())
