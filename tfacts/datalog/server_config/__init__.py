"""Relations over a config of TF Serving, derived by the rules in this folder."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from tfacts.datalog.engine import Database, Row
from tfacts.datalog.program_cache import cached_program
from tfacts.datalog.ruleset import own_sources


def judge_config(facts: Mapping[str, Iterable[Row]]) -> Database:
    path = Path(__file__).with_name("config.dl")
    return Database(cached_program(own_sources([path]), "server-config"), facts.__getitem__)
