"""What each pass decides, for `rewrite --explain`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.engine.proofs import Goal
from tfacts.datalog.ruleset import Ruleset
from tfacts.ir.core import Module
from tfacts.queries.explanations.narrator import Narrator
from tfacts.rewriter import run_passes
from tfacts.rewriter.base import Pass
from tfacts.support.escaping import printable


def describe_decisions(module: Module, passes: Iterable[Pass], ruleset: Ruleset) -> Iterator[str]:
    """Yield lines of text, applying each pass to a copy in turn. A pass that refuses raises after its own lines."""
    module = module.clone()
    for each in passes:
        narrator = Narrator(Analysis(module, each.options(), ruleset))
        lines = [printable(line) for relation in each.shown_decisions() for line in _rows(relation, narrator)]
        yield f"{each.name}:{'' if lines else ' nothing to decide'}\n"
        yield from (f"  {line}\n" for line in lines)
        run_passes(module, [each], ruleset)


def _rows(name: str, narrator: Narrator) -> Iterator[str]:
    relation = narrator.analysis.ruleset.built_in(name)
    if rows := sorted(narrator.analysis.numbered(name)):
        columns = ", ".join(column.name for column in narrator.declarations[relation].columns)
        yield f"{name}({columns}): {len(rows):,}"
    for row in rows:
        goal = Goal(relation, row)
        yield f"  {narrator.place(goal)}: {narrator.arguments(goal)}"
