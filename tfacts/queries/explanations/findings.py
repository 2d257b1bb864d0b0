"""Explains the findings of one rule of `tfacts check`, from the proofs of the rows that they are made of."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from tfacts.checks.catalog import Check, rules
from tfacts.checks.checker import checked_targets, finding_relation
from tfacts.checks.findings import Finding, Site, by_severity
from tfacts.checks.messages import site_of
from tfacts.checks.targets import target_refusals
from tfacts.checks.user_checks import UserView, declared_checks
from tfacts.datalog.analysis import Analysis
from tfacts.datalog.engine.proofs import Goal
from tfacts.queries.explanations.explanation import MOST_ANSWERS, Answer, Explanation, Step
from tfacts.queries.explanations.near_misses import near_misses
from tfacts.queries.explanations.nodes import Node, add_steps, leading_cause, more
from tfacts.queries.explanations.phrases import Sentence
from tfacts.queries.explanations.proof_steps import Outliner
from tfacts.rewriter.pipelines import TARGET_PASSES
from tfacts.support.diagnostics import InputError
from tfacts.support.units import counted

_MOST_OTHER_ROWS = 2


class _Found(NamedTuple):
    finding: Finding
    outliner: Outliner
    rows: list[Goal]  # The first is at the finding's site.


def explain_findings(check: Check, analysis: Analysis, targets: Sequence[str], full: bool) -> Explanation:
    """The analysis must keep proofs."""
    targets, outliner = _targets(check, analysis, targets), Outliner(analysis)
    steps: list[Step] = []
    answers: list[Answer] = []
    total = 0
    for total, found in enumerate(_found(check, outliner, targets), 1):
        if full or total <= MOST_ANSWERS:
            root = _short_outline(found)
            # A user's message says best what the check is about.
            cause = (leading_cause(root, found.outliner.narrator) if check.name in rules() else None) or root
            answers.append(Answer(len(steps), cause.text, cause.place, found.finding.predicts, found.finding.fix))
            if full:
                root.children = [found.outliner.whole(row) for row in found.rows]
            add_steps(steps, [root], found.outliner.narrator)
    if total > len(answers):
        add_steps(steps, [more(total - len(answers), "finding")], outliner.narrator)
    verdict = f"The rule {check.name} has {counted(total, 'finding')}"
    verdict += ", for the target xla" if check.about_xla and targets == ("xla",) else ""
    if not total:
        verdict = f"The rule {check.name} has no finding in this model"
        verdict += f", for the target {' or '.join(targets)}" if targets != ("serving",) else ""
        summary = Node("holds", f"when it fires: {check.summary}")
        answers.append(Answer(0, verdict))
        root = Node("fails", verdict, children=[summary, *_reasons(check, outliner, targets, full)])
        add_steps(steps, [root], outliner.narrator)
    return Explanation(check.name, total, tuple(steps), tuple(answers), verdict, full)


def _reasons(check: Check, outliner: Outliner, targets: Sequence[str], full: bool) -> list[Node]:
    """Why there is no finding."""
    if not _is_refusal(check):
        return near_misses(check.name, outliner, full)
    analysis = outliner.narrator.analysis
    refusals = (each.finding for each in target_refusals(analysis.module, targets, analysis.ruleset))
    if other := next(refusals, None):
        return [Node("holds", f"{other.rule} has a finding, which may hide one of this rule: {other.message}")]
    return [Node("absent", "no pass of the target refuses the model")]


def _is_refusal(check: Check) -> bool:
    """Whether the check's findings are what a pass refuses."""
    return set(check.targets) <= TARGET_PASSES.keys()


def _targets(check: Check, analysis: Analysis, given: Sequence[str]) -> tuple[str, ...]:
    """By default those of `tfacts check`, or the rule's own if it is for none of them."""
    chosen = tuple(each for each in checked_targets(analysis.module, given) if each in check.targets)
    if given and not chosen:
        raise InputError("--target", f"the rule '{check.name}' is checked only for {', '.join(check.targets)}")
    return chosen or check.targets


def _found(check: Check, outliner: Outliner, targets: Sequence[str]) -> Iterator[_Found]:
    analysis = outliner.narrator.analysis
    if check.name in rules():
        relation = finding_relation(targets)
        derived = by_severity(each for each in UserView(analysis).findings(relation) if each.rule == check.name)
        for finding in derived:
            yield _Found(finding, outliner, _rows(finding, outliner, relation))
        yield from _refused(check, analysis, targets, derived)
    else:
        by_message = cache(lambda message: _rows_by_site(outliner, "user_finding", (check.name, None, message, None)))
        for finding in UserView(analysis).user_findings(declared_checks(analysis.ruleset)):
            if finding.rule == check.name:
                yield _Found(finding, outliner, by_message(finding.detail)[finding.site])


def _refused(check: Check, analysis: Analysis, targets: Sequence[str], derived: Sequence[Finding]) -> Iterator[_Found]:
    """Each must be explained before the next is asked for, since the passes go on to edit its module."""
    refusals = target_refusals(analysis.module, targets, analysis.ruleset, derived)
    for _, of_one_pass in groupby(refusals, key=lambda refusal: id(refusal.refuser)):
        outliner = None
        for finding, module, refuser in (each for each in of_one_pass if each.finding.rule == check.name):
            outliner = outliner or Outliner(Analysis(module, refuser.options(), analysis.ruleset, proofs=True))
            # A pass that fails as it edits has derived no row.
            rows = _rows(finding, outliner, refuser.refusals) if refuser.refusals and finding.cause != "other" else []
            yield _Found(finding, outliner, rows)


def _rows(finding: Finding, outliner: Outliner, relation: str) -> list[Goal]:
    by_site = _rows_by_site(outliner, relation, (finding.rule, finding.cause, None, finding.detail, None, None))
    return [row for rows in (by_site.pop(finding.site), *by_site.values()) for row in rows]


def _rows_by_site(outliner: Outliner, relation: str, pattern: tuple[str | None, ...]) -> dict[Site, list[Goal]]:
    analysis = outliner.narrator.analysis
    goal = Goal(analysis.ruleset.built_in(relation), pattern)
    by_site: dict[Site, list[Goal]] = {}
    for row in sorted(outliner.prover.matches(goal)):
        fact = Goal(goal.relation, row)
        by_site.setdefault(site_of(outliner.narrator.entities(fact)["op"], analysis.module), []).append(fact)
    return by_site


def _short_outline(found: _Found) -> Node:
    """The proof of the first row, and of a few others the first step that differs."""
    finding, outliner, rows = found
    if not rows:
        return Node("holds", finding.message)
    root = outliner.short(rows[0], sentence=Sentence(finding.message, outliner.narrator.entities(rows[0])["op"]))
    by_subject: dict[object, Goal] = {}
    for row in rows:
        cells = outliner.narrator.cells(row)
        by_subject.setdefault(cells.get("subject") or cells["op"], row)
    others = list(by_subject.values())[1:]
    for row in others[:_MOST_OTHER_ROWS]:
        told = {node.text for node, _ in root.walk()}
        if step := next((node for node in outliner.short(row).children if node.goal and node.text not in told), None):
            step.children = []
            root.children.append(step)
    if len(others) > _MOST_OTHER_ROWS:
        root.children.append(more(len(others) - _MOST_OTHER_ROWS, "case"))
    return root
