"""Checks one module for some targets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfacts.checks.catalog import TARGETS, rules
from tfacts.checks.findings import Report, by_severity
from tfacts.checks.targets import target_findings
from tfacts.checks.user_checks import UserView, declared_checks
from tfacts.datalog.analysis import Analysis
from tfacts.datalog.ruleset import Ruleset
from tfacts.formats.source import origin_of
from tfacts.formats.versions import readable_version, served_version
from tfacts.ir.core import Module
from tfacts.support.diagnostics import InputError, suggestion


def check_module(module: Module, name: str, targets: Sequence[str], ruleset: Ruleset) -> Report:
    """With no targets, a protobuf is checked for serving, and MLIR for everything but batching."""
    for target in targets:
        if target not in TARGETS:
            hint = suggestion(target, TARGETS) or f"; the targets are {', '.join(TARGETS)}"
            raise InputError("--target", f"unknown target '{target}'{hint}")
    targets = targets or (("serving",) if origin_of(module) else [each for each in TARGETS if each != "batching"])
    if "batching" in targets:  # A server that batches must also load and serve the model.
        targets = ("serving", *targets)
    user_checks = declared_checks(ruleset)
    analysis = Analysis(module, {}, ruleset)
    view = UserView(analysis)
    ((release,),) = analysis["server_release"]
    report = Report(
        name,
        blind_spots=tuple(view.blind_spots()),
        targets=tuple(target for target in TARGETS if target in targets),
        requests=view.entry_names("request"),
        load_steps=view.entry_names("load"),
        resources=tuple(view.resources()),
        calls=view.calls(),
        user_checks=user_checks,
        pools=view.pools(),
        version=served_version(module.surroundings.versions),
        checked_version=readable_version(module.surroundings.versions),
        tf_version=release,
        verify_weights=module.server.verifies_weights,
    )
    derived = view.findings("batching_finding" if "batching" in targets else "finding")
    served = [each for each in derived if not set(targets).isdisjoint(rules()[each.rule].targets)]
    own = list(view.user_findings(user_checks)) if ruleset.sources else []
    analysis.release()
    findings = [*served, *target_findings(module, targets, ruleset), *own]
    return replace(report, findings=by_severity(findings))
