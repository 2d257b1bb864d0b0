"""Runs the passes of a target on a copy of a module, and reports all that each would refuse."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from tfacts.checks.findings import Finding, Site, Step
from tfacts.checks.messages import Evidence, describe, evidence_of, make_finding, site_of
from tfacts.datalog.analysis import Analysis
from tfacts.datalog.ruleset import Ruleset
from tfacts.ir.core import Module, Operation
from tfacts.rewriter import parse_passes
from tfacts.rewriter.base import Pass
from tfacts.rewriter.pipelines import TARGET_PASSES, graph_passes
from tfacts.support.diagnostics import RewriteRefused
from tfacts.support.progress import step


class Refusal(NamedTuple):
    finding: Finding
    module: Module  # As the pass gets it. Later passes edit it, so use it before asking for the next refusal.
    refuser: Pass


def target_refusals(
    module: Module, targets: Iterable[str], ruleset: Ruleset, derived: Iterable[Finding] = ()
) -> Iterator[Refusal]:
    """A refusal that several targets meet is given once, and none that the rules have `derived` already."""
    seen, known = set(), {(each.rule, key) for each in derived for key in each.keys}
    for refusal in _try_targets(module, targets, ruleset):
        if known.issuperset((refusal.finding.rule, key) for key in refusal.finding.keys):
            continue
        if (key := (refusal.finding.rule, refusal.finding.message, refusal.finding.site)) not in seen:
            seen.add(key)
            yield refusal


def _try_targets(module: Module, targets: Iterable[str], ruleset: Ruleset) -> Iterator[Refusal]:
    lists = [TARGET_PASSES[target] for target in targets if target in TARGET_PASSES]
    if not lists:
        return
    module = module.clone()
    for each in parse_passes(graph_passes(module)):
        if refusals := _try_pass(module, each, ruleset, apply=True)[0]:
            yield from refusals
            return  # the later passes cannot work on a graph
    yield from _try_lists(module, [parse_passes(passes) for passes in lists], ruleset)


def _try_lists(module: Module, lists: Iterable[Sequence[Pass]], ruleset: Ruleset) -> Iterator[Refusal]:
    """Run a common prefix of the lists once. Each group but the last works on a copy of the module."""
    groups = [(first, [rest for _, *rest in alike if rest]) for first, alike in groupby(lists, key=itemgetter(0))]
    for number, (first, rests) in enumerate(groups, 1):
        own = module if number == len(groups) else module.clone()
        refusals, can_go_on = _try_pass(own, first, ruleset, apply=bool(rests))
        yield from refusals
        if can_go_on:
            yield from _try_lists(own, rests, ruleset)


def _try_pass(module: Module, chosen: Pass, ruleset: Ruleset, apply: bool) -> tuple[list[Refusal], bool]:
    """Also return whether later passes can run. A pass with refusals is skipped, so that theirs are reported too."""
    with step(f"Trying {chosen.name}"):
        analysis = Analysis(module, chosen.options(), ruleset)
        findings = list(_refusals(analysis, chosen.refusals)) if chosen.refusals else []
        if apply and not findings:
            try:
                chosen.apply(analysis)
            except RewriteRefused as error:
                evidence, site = Evidence(chosen.name, None, module.root), Site(module.root.location.source.name)
                finding = make_finding("pass-refused", "other", error.diagnostics[0].message, [evidence], site, ())
                return [Refusal(finding, module, chosen)], False
    return [Refusal(finding, module, chosen) for finding in findings], True


def _refusals(analysis: Analysis, relation: str) -> Iterator[Finding]:
    module = analysis.module
    groups: dict[tuple[str, str, str], list[tuple[Evidence, Operation]]] = {}
    for rule, cause, subject, detail, op, culprit in analysis[relation]:
        groups.setdefault((rule, cause, detail), []).append((evidence_of(subject, None, op, module), culprit))
    for key, rows in groups.items():
        first = rows[0][0].op
        culprits = [culprit for evidence, culprit in rows if evidence.op is first and culprit is not first]
        path = [Step(f"because of {describe(op, module)}", site_of(op, module)) for op in dict.fromkeys(culprits)]
        path.append(Step(describe(first, module), site_of(first, module)))
        yield make_finding(*key, [evidence for evidence, _ in rows], site_of(first, module), path)
