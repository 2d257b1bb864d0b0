"""Puts the harmless differences of two models into words."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable
from pathlib import Path

from tfacts.checks.findings import Change
from tfacts.checks.messages import agree, listing


def describe_changes(rows: Iterable[tuple[str, str, str]]) -> tuple[Change, ...]:
    """Each row has a kind, a subject and a detail."""
    templates = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    groups: dict[str, dict[str, list[str]]] = {kind: {} for kind in templates}
    for kind, subject, detail in sorted(rows):
        groups[kind].setdefault(detail, []).extend([subject] if subject else [])
    return tuple(
        Change(kind, _fill(templates[kind], subjects, detail), tuple(subjects))
        for kind, details in groups.items()
        for detail, subjects in details.items()
    )


def _fill(template: str, subjects: list[str], detail: str) -> str:
    return agree(template, len(subjects)).format(subjects=listing(subjects), count=f"{len(subjects):,}", detail=detail)
