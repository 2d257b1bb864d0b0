"""`tfacts facts`"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from tfacts.api import load
from tfacts.cli.common import Engine, Feeds, Fetches, Init, Input, PassOptions, Rules, Tags, selection
from tfacts.cli.rule_options import rule_options


def facts(
    source: Input,
    output: Annotated[Path, typer.Option("-o", metavar="DIR", help="The folder to write to.")],
    passes: PassOptions = None,
    tags: Tags = None,
    feeds: Feeds = None,
    fetches: Fetches = None,
    init: Init = None,
    rules: Rules = None,
    engine: Engine = None,
) -> None:
    """Write the facts and the rules, ready for: cd DIR && souffle rules.dl"""
    load(source, **selection(tags, feeds, fetches, init)._asdict(), **rule_options(rules, engine)).write_facts(
        output, passes=passes or ()
    )
