"""Runs the passes of a target on a copy of a module, and reports all that each would refuse."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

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


def target_findings(module: Module, targets: Iterable[str], ruleset: Ruleset) -> list[Finding]:
    lists = [TARGET_PASSES[target] for target in targets if target in TARGET_PASSES]
    if not lists:
        return []
    module = module.clone()
    findings: list[Finding] = []
    for each in parse_passes(graph_passes(module)):
        if not _try_pass(module, each, ruleset, findings, apply=True) or findings:
            return findings  # the later passes cannot work on a graph
    _try_lists(module, [parse_passes(passes) for passes in lists], ruleset, findings)
    return list({(each.rule, each.message, each.site): each for each in findings}.values())


def _try_lists(module: Module, lists: Iterable[Sequence[Pass]], ruleset: Ruleset, findings: list[Finding]) -> None:
    """Run a common prefix of the lists once. Each group but the last works on a copy of the module."""
    groups = [(first, [rest for _, *rest in alike if rest]) for first, alike in groupby(lists, key=itemgetter(0))]
    for number, (first, rests) in enumerate(groups, 1):
        own = module if number == len(groups) else module.clone()
        if _try_pass(own, first, ruleset, findings, apply=bool(rests)):
            _try_lists(own, rests, ruleset, findings)


def _try_pass(module: Module, chosen: Pass, ruleset: Ruleset, findings: list[Finding], apply: bool) -> bool:
    """Return whether later passes can run. A pass with refusals is skipped, so that theirs are reported too."""
    with step(f"Trying {chosen.name}"):
        analysis = Analysis(module, chosen.options(), ruleset)
        refusals = list(_refusals(analysis, chosen.refusals)) if chosen.refusals else []
        findings += refusals
        if apply and not refusals:
            try:
                chosen.apply(analysis)
            except RewriteRefused as error:
                evidence, site = Evidence(chosen.name, None, module.root), Site(module.root.location.source.name)
                findings.append(
                    make_finding("pass-refused", "other", error.diagnostics[0].message, [evidence], site, ())
                )
                return False
    return True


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
