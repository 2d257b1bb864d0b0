"""The passes. Each module of `passes` defines one or a family, and is found without being listed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.ruleset import Ruleset
from tfacts.ir.core import Module
from tfacts.rewriter import passes
from tfacts.rewriter.base import QUOTED, Pass
from tfacts.rewriter.summaries import census, describe_change, describe_result, footprint, node_census
from tfacts.support.diagnostics import Diagnostic, InputError, RewriteRefused, suggestion
from tfacts.support.progress import step

_MOST_CAUSES = 10
_ONE_PASS = rf'(?s:\s*([\w-]+)\s*(?:\{{((?:[^{{}}"]|{QUOTED})*)\}})?\s*)'


@cache
def known_passes() -> dict[str, type[Pass]]:
    for found in iter_modules(passes.__path__):
        import_module(f"{passes.__name__}.{found.name}")
    classes = Pass.__subclasses__()
    for each in classes:
        classes += each.__subclasses__()
    named = {each.name: each for each in classes if "name" in vars(each)}  # A family's base class has no name.
    return dict(sorted(named.items()))


def parse_passes(specifications: Iterable[str]) -> list[Pass]:
    """Each specification is `NAME` or `NAME{option=value ...}`, or several of those with commas between."""
    chosen = []
    for text in specifications:
        if not re.fullmatch(f"{_ONE_PASS}(?:,{_ONE_PASS})*", text):
            raise InputError("--pass", f"expected NAME or NAME{{option=value ...}}, found '{text}'")
        for name, options in re.findall(_ONE_PASS, text):
            if name not in known_passes():
                hint = suggestion(name, known_passes()) or f"; the passes are {', '.join(known_passes())}"
                raise InputError("--pass", f"unknown pass '{name}'{hint}")
            chosen.append(known_passes()[name].with_options(options))
    return chosen


def default_limits() -> dict[str, str]:
    """The options that are numbers. Unlike the others, the rules cannot do without a value for these."""
    declared = (each for known in known_passes().values() for each in known.option_fields().items())
    return {name: str(each.default) for name, each in declared if type(each.default) is int}


def require_graph_form(chosen: Iterable[Pass]) -> None:
    for each in chosen:
        if not each.has_graph_form:
            able = ", ".join(name for name, known in known_passes().items() if known.has_graph_form)
            message = f"its result has no GraphDef form; write MLIR (-o model.mlir), or use only {able}"
            raise InputError(each.name, message)


class Outcome(NamedTuple):
    remarks: list[Diagnostic]
    summary: list[str]  # a line for each pass that is told of


def run_passes(module: Module, chosen: Sequence[Pass], ruleset: Ruleset, of_pipeline: int = 0) -> Outcome:
    """Edit a module in place. If this raises, the module may be half edited.

    The first `of_pipeline` passes get a line only if they have something to tell.
    """
    is_measured = any(each.ends_training for each in chosen) and all(each.has_graph_form for each in chosen)
    original = footprint(module) if is_measured else None
    count = node_census if is_measured else census
    outcome, before = Outcome([], []), count(module)
    for position, each in enumerate(chosen):
        with step(f"Applying {each.name}"):
            analysis = Analysis(module, each.options(), ruleset)
            remarks, summary = each.remarks(analysis), each.summarize(analysis)
            is_told = position >= of_pipeline or each.has_news(analysis)
            try:
                each.apply(analysis)
            except RewriteRefused as refusal:
                refusal.diagnostics += _likely_causes(outcome.remarks, refusal)
                raise
            outcome.remarks.extend(remarks)
        after = count(module)
        if is_told or after != before:
            outcome.summary.append(f"{each.name}: {describe_change(before, after, summary)}")
        before = after
    if original:
        outcome.summary.append(describe_result(original, footprint(module, is_edited=True)))
    return outcome


def _likely_causes(remarks: Iterable[Diagnostic], refusal: RewriteRefused) -> list[Diagnostic]:
    """A pass that leaves something alone says why in a note, and a later one may refuse what was left."""
    places = {each.place for each in refusal.diagnostics}
    notes = dict.fromkeys(each for each in remarks if each.severity == "note")
    return sorted(notes, key=lambda each: each.place not in places)[:_MOST_CAUSES]
