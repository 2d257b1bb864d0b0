"""`tfacts facts`"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from tfacts.api import load
from tfacts.cli.common import Input, PassOptions


def facts(
    source: Input,
    output: Annotated[Path, typer.Option("-o", metavar="DIR", help="The folder to write to.")],
    passes: PassOptions = None,
) -> None:
    """Write the facts and the rules, ready for: souffle -F DIR DIR/rules.dl"""
    load(source).write_facts(output, passes=passes or ())
