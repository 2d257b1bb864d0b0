"""Tells the id of a rule from a fact, and has either explained."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tfacts.checks.catalog import Check
from tfacts.checks.checker import target_options
from tfacts.checks.findings import BLIND_SPOT, CONFIG, DIFF, UNREADABLE
from tfacts.checks.user_checks import all_checks
from tfacts.datalog.analysis import Analysis
from tfacts.datalog.ruleset import Ruleset
from tfacts.formats.source import require_chosen
from tfacts.ir.core import Module
from tfacts.queries.explanations.explanation import Explanation
from tfacts.queries.explanations.fact_parser import parse_fact
from tfacts.queries.explanations.facts import explain_fact
from tfacts.queries.explanations.findings import explain_findings
from tfacts.queries.explanations.proof_steps import Outliner
from tfacts.rewriter import default_limits
from tfacts.support.diagnostics import InputError, suggestion
from tfacts.support.escaping import printable


def explain(
    module: Module,
    ruleset: Ruleset,
    question: str,
    options: Mapping[str, str] | None,
    targets: Sequence[str],
    full: bool,
) -> Explanation:
    """`question` is a rule's id, or an atom such as `read_only("bias")`. `options` are None if no pass was given."""
    ruleset = _embedded(ruleset)
    if check := _asked_check(question, ruleset):
        if options is not None:
            raise InputError("why", "a finding depends on the target, and on no pass; choose that with --target")
        analysis = Analysis(module, target_options(module, targets), ruleset, proofs=True)
        if check.about_xla and not targets and not analysis["uses_xla"]:
            return explain(module, ruleset, question, options, ["xla"], full)
        return explain_findings(check, analysis, targets, full)
    if targets:
        raise InputError("--target", "only the findings of a rule depend on a target; for a fact, there is --pipeline")
    require_chosen(module)  # A finding is about the MetaGraph that `check` guesses, but a fact needs a chosen one.
    outliner = Outliner(Analysis(module, {**default_limits(), **(options or {})}, ruleset, proofs=True))
    return explain_fact(parse_fact(question, outliner.narrator), outliner, full)


def _asked_check(question: str, ruleset: Ruleset) -> Check | None:
    """None for a fact, which always has brackets. So a relation without columns is never taken for a rule."""
    if "(" in question:
        return None
    name, checks = question.strip(), all_checks(ruleset)
    if name in checks and DIFF in checks[name].targets:
        message = (
            f"'{name}' compares two models: 'tfacts diff OLD NEW' reports it, and 'tfacts rules {name}' explains it"
        )
    elif name in checks and CONFIG in checks[name].targets:
        message = f"'{name}' is about a models.config: 'tfacts check' reports it, and 'tfacts rules {name}' explains it"
    elif name in checks:
        return checks[name]
    elif name in (BLIND_SPOT, UNREADABLE):
        message = f"'{name}' is no rule, and has no proof; 'tfacts check' says what it could not read or follow"
    elif declaration := ruleset.declarations.get(name):
        example = f"{name}({', '.join('_' * len(declaration.columns))})"
        message = f"'{name}' is a relation; expected a fact such as '{example}', or the id of a rule"
        message += suggestion(name, checks.keys() & {name.replace("_", "-")})
    else:
        hint = suggestion(name, checks) or "; 'tfacts rules' lists them, and a fact is written as read_only(\"bias\")"
        message = f"unknown rule '{name}'{hint}"
    raise InputError("why", printable(message))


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
