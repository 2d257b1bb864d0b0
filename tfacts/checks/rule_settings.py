"""The settings that every command reads. They are apart from the rest, so that reading them imports little."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from tfacts.checks.settings_file import Entry, find_table, read_table
from tfacts.datalog.ruleset import ENGINES

VERSION = 1


def settings_table(file: Path | None) -> Entry | None:
    """That of `file`, or else the nearest from the working directory upwards."""
    table = read_table(file) if file else find_table(Path.cwd())
    if table and _has(table, "version") and table["version"].count() > VERSION:
        raise table["version"].error(
            f"these settings have version {table['version'].value}, and this tfacts reads up to {VERSION}; "
            "upgrade tfacts"
        )
    return table


def rule_settings(
    table: Entry | None, files: Sequence[str] | None = None, engine: str | None = None
) -> tuple[tuple[Path, ...], str]:
    """The rule files and the engine. `files` and `engine` are the flags; `--rules ''` means no file."""
    if files:
        paths = [Path(file) for file in files if file]
    else:
        paths = [_rule_file(item) for item in table["rules"].items()] if table and _has(table, "rules") else []
    if engine is None:
        engine = table["engine"].choice("engine", ENGINES) if table and _has(table, "engine") else "embedded"
    return tuple(dict.fromkeys(paths)), engine


def _has(table: Entry, key: str) -> bool:
    return isinstance(table.value, dict) and key in table.value


def _rule_file(item: Entry) -> Path:
    if item.value == "" or not item.path().is_file():
        raise item.error(f"'rules' lists .dl files, from this file's folder, and there is no file '{item.value}'")
    return item.path()
