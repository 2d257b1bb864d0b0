"""The server that the settings describe."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from tfacts.checks.rule_settings import configured_server, settings_table
from tfacts.ir.server import Server


class ServerArguments(TypedDict):
    tf_version: str | None
    custom_ops: Sequence[str]
    verify_weights: bool


def load_server(
    config: str | Path | None = None,
    *,
    tf_version: str | None = None,
    custom_ops: Sequence[str] | None = None,
    verify_weights: bool | None = None,
) -> ServerArguments:
    """These three arguments of `load`. For one that is not given, the settings of `config` or the nearest apply."""
    return as_arguments(configured_server(settings_table(config), tf_version, custom_ops, verify_weights))


def as_arguments(server: Server) -> ServerArguments:
    return {"tf_version": server.tf_version, "custom_ops": server.custom_ops, "verify_weights": server.verifies_weights}
