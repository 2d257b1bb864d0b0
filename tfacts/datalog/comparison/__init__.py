"""Relations over two models, derived on demand by the rules in this folder."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.comparison.entries import ENTRY_RELATIONS, EntryFacts
from tfacts.datalog.engine import Database, Program, Row
from tfacts.datalog.program_cache import cached_program
from tfacts.datalog.ruleset import own_sources


@cache
def comparison_program() -> Program:
    return cached_program(own_sources(sorted(Path(__file__).parent.glob("*.dl"))), "comparison")


def compare(old: Analysis, new: Analysis) -> Database:
    analyses = {"old": old, "new": new}
    load = partial(_load, analyses)
    # The rules first say which vocabularies differ. Only those are read.
    pairs = Database(comparison_program(), load)
    entries = EntryFacts(old, new, lambda: pairs["differing_vocabularies"])
    # The old model is checked only if the new one has a finding.
    selectors = {("fault", 0): lambda model: _load({model: analyses[model]}, "fault")}
    return Database(
        comparison_program(),
        lambda name: entries.rows[name] if name in ENTRY_RELATIONS else load(name),
        selectors=selectors,
    )


def _load(analyses: Mapping[str, Analysis], relation: str) -> Iterable[Row]:
    return ((model, *row) for model, analysis in analyses.items() for row in analysis.numbered(relation))
