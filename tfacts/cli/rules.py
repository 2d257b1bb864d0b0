"""`tfacts rules`"""

from textwrap import fill
from typing import Annotated

import typer

import tfacts
from tfacts.cli.options import Config, Engine, RuleFiles
from tfacts.support.diagnostics import suggestion
from tfacts.support.files import write_standard_output

_WIDTH = 100


def rules(
    name: Annotated[str | None, typer.Argument(metavar="RULE", help="The rule to explain.")] = None,
    rule_files: RuleFiles = None,
    engine: Engine = None,
    config: Config = None,
) -> None:
    """List the rules of 'tfacts check' and 'tfacts diff', or explain one."""
    known = tfacts.load_settings(config, rules=rule_files, engine=engine).checks()
    if name is None:
        write_standard_output(_listing(list(known.values())))
    elif name in known:
        write_standard_output(_explanation(known[name]))
    else:
        hint = suggestion(name, known) or "; 'tfacts rules' lists them"
        raise tfacts.InputError("rules", f"unknown rule '{name}'{hint}")


def _listing(known: list[tfacts.Check]) -> str:
    every_target = {target for rule in known for target in rule.targets} - {"config", "diff"}
    rows = [("rule", "severity", "targets", "fires when")]
    for rule in known:
        targets = "all" if set(rule.targets) == every_target else ",".join(rule.targets)
        rows.append((rule.name, rule.severity, targets, rule.summary))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def _explanation(rule: tfacts.Check) -> str:
    return (
        f"{rule.name}: {rule.summary}\n\n{fill(rule.explanation, _WIDTH, break_on_hyphens=False)}\n\n"
        f"Severity: {' or '.join(rule.severities)}\nTargets: {', '.join(rule.targets)}\n"
    )
