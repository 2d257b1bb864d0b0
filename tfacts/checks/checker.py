"""Checks one module for some targets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfacts.checks.catalog import rules
from tfacts.checks.findings import TARGETS, Report, by_severity
from tfacts.checks.targets import target_refusals
from tfacts.checks.user_checks import UserView, declared_checks
from tfacts.datalog.analysis import Analysis
from tfacts.datalog.ruleset import Ruleset
from tfacts.formats.source import origin_of
from tfacts.formats.versions import readable_version, served_version
from tfacts.ir.core import Module
from tfacts.rewriter.pipelines import TARGET_PASSES
from tfacts.support.diagnostics import InputError, suggestion


def checked_targets(module: Module, targets: Sequence[str]) -> tuple[str, ...]:
    """With no targets, a protobuf is checked for serving, and MLIR for everything but batching."""
    for target in targets:
        if target not in TARGETS:
            hint = suggestion(target, TARGETS) or f"; the targets are {', '.join(TARGETS)}"
            raise InputError("--target", f"unknown target '{target}'{hint}")
    targets = targets or (("serving",) if origin_of(module) else [each for each in TARGETS if each != "batching"])
    if "batching" in targets:  # A server that batches must also load and serve the model.
        targets = ("serving", *targets)
    return tuple(target for target in TARGETS if target in targets)


def target_options(module: Module, targets: Sequence[str]) -> dict[str, str]:
    """What the rules are told of the targets, as the user gave them."""
    if "xla" not in checked_targets(module, targets):
        return {}
    return {"xla": "only" if set(targets) == {"xla"} else "named" if targets else "implied"}


def finding_relation(targets: Sequence[str]) -> str:
    return "batching_finding" if "batching" in targets else "finding"


def check_module(module: Module, name: str, targets: Sequence[str], ruleset: Ruleset, resources: bool) -> Report:
    """Without `resources`, the report lists them only if it may have findings, for which a baseline needs them."""
    analysis = Analysis(module, target_options(module, targets), ruleset)
    targets = checked_targets(module, targets)
    user_checks = declared_checks(ruleset)
    view = UserView(analysis)
    ((release,),) = analysis["server_release"]
    report = Report(
        name,
        blind_spots=tuple(view.blind_spots()),
        targets=targets,
        requests=view.entry_names("request"),
        load_steps=view.entry_names("load"),
        calls=view.calls(),
        user_checks=user_checks,
        pools=view.pools(),
        version=served_version(module.surroundings.versions),
        checked_version=readable_version(module.surroundings.versions),
        tf_version=release,
        verify_weights=module.server.verifies_weights,
    )
    derived = view.findings(finding_relation(targets))
    served = [each for each in derived if not set(targets).isdisjoint(rules()[each.rule].targets)]
    own = list(view.user_findings(user_checks)) if ruleset.sources else []
    if resources or served or own or any(target in TARGET_PASSES for target in targets):
        report = replace(report, resources=tuple(view.resources()))
    analysis.release()
    findings = [*served, *(each.finding for each in target_refusals(module, targets, ruleset, served)), *own]
    return replace(report, findings=by_severity(findings))
