"""Why a fact holds, or what blocks it, in the terms of the model."""

from __future__ import annotations

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.engine import Database
from tfacts.datalog.engine.proofs import Prover
from tfacts.datalog.ruleset import Ruleset
from tfacts.queries.explanations.explanation import Explanation
from tfacts.queries.explanations.fact_parser import parse_fact
from tfacts.queries.explanations.narrator import Narrator
from tfacts.queries.explanations.proof_steps import Outliner
from tfacts.support.diagnostics import InputError

__all__ = ["Explanation", "explain"]


def explain(analysis: Analysis, fact: str, *, full: bool = False) -> Explanation:
    """`fact` is an atom, such as `read_only("bias")`. With `full`, nothing is hidden or folded."""
    analysis = Analysis(analysis.module, analysis.options, _embedded(analysis.ruleset), proofs=True)
    assert isinstance(analysis.database, Database)
    narrator, prover = Narrator(analysis), Prover(analysis.database)
    goal = parse_fact(fact, narrator)
    steps = Outliner(prover, narrator, full).outline(goal)
    return Explanation(narrator.atom(goal), len(prover.matches(goal)), tuple(steps))


def _embedded(ruleset: Ruleset) -> Ruleset:
    if ruleset.engine == "embedded":
        return ruleset
    embedded = Ruleset(ruleset.sources)
    try:
        _ = embedded.program
    except InputError as error:
        place, _, message = error.diagnostics[0]
        cause = message.partition("; --engine")[0]
        raise InputError(place, f"{cause}; explanations always come from the embedded engine") from None
    return embedded
