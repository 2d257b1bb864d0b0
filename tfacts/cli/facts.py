"""`tfacts facts`"""

from pathlib import Path
from typing import Annotated

import typer

import tfacts
from tfacts.cli.options import Input, PassOptions, Reading


def facts(
    *,
    source: Input,
    output: Annotated[Path, typer.Option("-o", metavar="DIR", help="The folder to write to.")],
    passes: PassOptions = None,
    reading: Reading,
) -> None:
    """Write the facts and the rules, ready for: cd DIR && souffle rules.dl"""
    tfacts.load(source, **reading.arguments(), rules=reading.rules()).write_facts(output, passes=passes or ())
