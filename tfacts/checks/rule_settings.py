"""The settings that every command reads: the rules and the server. Reading them imports none of the checks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from tfacts.checks.settings_file import Entry, find_table, read_table
from tfacts.datalog.ruleset import ENGINES, Ruleset, read_ruleset
from tfacts.ir.server import Server, make_server, minor_release
from tfacts.support.arguments import listed

VERSION = 1
SHARED_KEYS = ("version", "rules", "engine", "tf-version", "custom-ops", "verify-weights")


def settings_table(file: str | Path | None) -> Entry | None:
    """The table of `file`, or else the nearest one from the working directory upwards."""
    table = read_table(Path(file)) if file else find_table(Path.cwd())
    if table and _has(table, "version") and table["version"].count() > VERSION:
        raise table["version"].error(
            f"these settings have version {table['version'].value}, and this tfacts reads up to {VERSION}; "
            "upgrade tfacts"
        )
    return table


def configured_ruleset(
    table: Entry | None, files: Sequence[str | Path] | None = None, engine: str | None = None
) -> Ruleset:
    """`files` and `engine` replace the table's settings. The list `[""]`, as from `--rules ''`, means no file."""
    if files:
        paths = [Path(file) for file in listed(files) if file]
    else:
        paths = [_rule_file(item) for item in table["rules"].items()] if table and _has(table, "rules") else []
    if engine is None:
        engine = table["engine"].choice("engine", ENGINES) if table and _has(table, "engine") else "embedded"
    return read_ruleset(list(dict.fromkeys(paths)), engine)


def configured_server(
    table: Entry | None, tf_version: str | None, custom_ops: Sequence[str] | None, verify_weights: bool | None
) -> Server:
    """Each argument that is given replaces the table's setting."""
    if tf_version is None and table and _has(table, "tf-version"):
        tf_version = minor_release(table["tf-version"].value, table["tf-version"])
    if custom_ops is None and table and _has(table, "custom-ops"):
        custom_ops = [item.string() for item in table["custom-ops"].items()]
    if verify_weights is None:
        verify_weights = table["verify-weights"].boolean() if table and _has(table, "verify-weights") else True
    return make_server(tf_version, custom_ops or (), verify_weights)


def _has(table: Entry, key: str) -> bool:
    return isinstance(table.value, dict) and key in table.value


def _rule_file(item: Entry) -> Path:
    if item.value == "" or not item.path().is_file():
        raise item.error(f"'rules' lists .dl files, from this file's folder, and there is no file '{item.value}'")
    return item.path()
