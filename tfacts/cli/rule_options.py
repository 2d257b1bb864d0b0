"""`--rules` and `--engine` for the commands that read no other setting."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict


class RuleOptions(TypedDict):
    rules: Sequence[str | Path]
    engine: str


def rule_options(rules: Sequence[str] | None, engine: str | None, config: Path | None = None) -> RuleOptions:
    """Arguments for `load`. A flag that is given replaces its setting."""
    from tfacts.checks.rule_settings import rule_settings, settings_table

    files, chosen = rule_settings(settings_table(config), rules, engine)
    return {"rules": files, "engine": chosen}
