"""`tfacts rules`"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from tfacts.cli.check import Config
from tfacts.cli.common import Engine, Rules
from tfacts.cli.rule_options import rule_options
from tfacts.support.diagnostics import InputError, suggestion
from tfacts.support.files import write_standard_output

if TYPE_CHECKING:
    from tfacts.checks.catalog import Rule

_WIDTH = 100


def rules(
    name: Annotated[str | None, typer.Argument(metavar="RULE", help="The rule to explain.")] = None,
    rule_files: Rules = None,
    engine: Engine = None,
    config: Config = None,
) -> None:
    """List the rules of 'tfacts check', or explain one."""
    from tfacts.checks.catalog import rules_with
    from tfacts.checks.user_checks import declared_checks
    from tfacts.datalog.ruleset import read_ruleset

    options = rule_options(rule_files, engine, config)
    known = rules_with(declared_checks(read_ruleset(options["rules"], options["engine"])))
    if name is None:
        write_standard_output(_listing(list(known.values())))
    elif name in known:
        write_standard_output(_explanation(known[name]))
    else:
        raise InputError("rules", f"unknown rule '{name}'" + (suggestion(name, known) or "; 'tfacts rules' lists them"))


def _listing(known: list[Rule]) -> str:
    from tfacts.checks.catalog import TARGETS

    rows = [("rule", "severity", "targets", "fires when")]
    for rule in known:
        targets = "all" if set(rule.targets) == set(TARGETS) else ",".join(rule.targets)
        rows.append((rule.name, rule.severity, targets, rule.summary))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def _explanation(rule: Rule) -> str:
    from textwrap import fill

    severities = dict.fromkeys((rule.severity, *(cause.severity for cause in rule.causes.values())))
    return (
        f"{rule.name}: {rule.summary}\n\n{fill(rule.explanation, _WIDTH, break_on_hyphens=False)}\n\n"
        f"Severity: {' or '.join(severities)}\nTargets: {', '.join(rule.targets)}\n"
    )
