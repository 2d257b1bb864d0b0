"""Runs the passes of a target on a copy of a module, and reports all that each would refuse."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from tfacts.checks.findings import Finding, Site, Step
from tfacts.checks.wording import Evidence, describe, make_finding, site_of, subject_of
from tfacts.datalog.analysis import Analysis
from tfacts.datalog.ruleset import Ruleset
from tfacts.diagnostics import RewriteRefused
from tfacts.ir.core import Module, Operation
from tfacts.rewriter import parse_passes, run_passes
from tfacts.rewriter.pipelines import TARGET_PASSES, graph_passes

_REFUSALS = {
    "tfe-legalize-tfg": "legalization_finding",
    "tfrt-convert-ref-variables": "reference_finding",
    "tfrt-lower-tf-savedmodel": "lowering_finding",
    "tf-resource-op-lifting-cleanup": "cleanup_finding",
    "tf-stack-ops-decomposition": "stack_finding",
    "tf-executor-tpu-v1-island-coarsening": "coarsening_finding",
}


def target_findings(module: Module, targets: Iterable[str], ruleset: Ruleset) -> list[Finding]:
    lists = [TARGET_PASSES[target] for target in targets if target in TARGET_PASSES]
    if not lists:
        return []
    start = module.clone()
    findings = list(_try_passes(start, graph_passes(module), ruleset, apply_last=True))
    if findings:  # the later passes cannot work on a graph
        return findings
    for passes in lists:
        findings += _try_passes(start.clone(), passes, ruleset, apply_last=False)
    return list({(each.rule, each.message, each.site): each for each in findings}.values())


def _try_passes(module: Module, passes: Sequence[str], ruleset: Ruleset, apply_last: bool) -> Iterator[Finding]:
    """A pass that would refuse is left out, so that the later ones still have their say."""
    chosen = parse_passes(passes)
    for each in chosen:
        refusals = (
            list(_refusals(Analysis(module, each.options(), ruleset), _REFUSALS[each.name]))
            if each.name in _REFUSALS
            else []
        )
        yield from refusals
        if not refusals and (apply_last or each is not chosen[-1]):
            try:
                run_passes(module, [each], ruleset)
            except RewriteRefused as error:
                evidence, site = Evidence(each.name, None, module.root), Site(module.root.location.source.name)
                yield make_finding("pass-refused", "other", error.diagnostics[0].message, [evidence], site, ())
                return


def _refusals(analysis: Analysis, relation: str) -> Iterator[Finding]:
    module = analysis.module
    groups: dict[tuple[str, str, str], list[tuple[Evidence, Operation]]] = {}
    for rule, cause, subject, detail, op, culprit in analysis[relation]:
        groups.setdefault((rule, cause, detail), []).append(
            (Evidence(subject or subject_of(op, module), None, op), culprit)
        )
    for key, rows in groups.items():
        first = rows[0][0].op
        culprits = [culprit for evidence, culprit in rows if evidence.op is first and culprit is not first]
        path = [Step(f"because of {describe(op, module)}", site_of(op, module)) for op in dict.fromkeys(culprits)]
        path.append(Step(describe(first, module), site_of(first, module)))
        yield make_finding(*key, [evidence for evidence, _ in rows], site_of(first, module), path)
