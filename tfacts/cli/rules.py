"""`tfacts rules`"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from tfacts.diagnostics import InputError, suggestion
from tfacts.files import write_standard_output

if TYPE_CHECKING:
    from tfacts.checks.catalog import Rule

_WIDTH = 100


def rules(name: Annotated[str | None, typer.Argument(metavar="RULE", help="The rule to explain.")] = None) -> None:
    """List the rules of 'tfacts check', or explain one."""
    from tfacts.checks import catalog

    known = catalog.rules()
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
