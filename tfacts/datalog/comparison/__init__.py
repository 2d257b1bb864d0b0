"""Relations over two models, derived on demand by the rules in this folder."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.engine import Database, Program, Row
from tfacts.datalog.program_cache import cached_program
from tfacts.support.files import as_source


@cache
def comparison_program() -> Program:
    paths = sorted(Path(__file__).parent.glob("*.dl"))
    return cached_program([as_source(str(path), path.read_bytes()) for path in paths], "comparison")


def compare(old: Analysis, new: Analysis) -> Database:
    return Database(comparison_program(), partial(_load, {"old": old, "new": new}))


def _load(analyses: Mapping[str, Analysis], relation: str) -> Iterable[Row]:
    return ((model, *row) for model, analysis in analyses.items() for row in analysis.numbered(relation))
