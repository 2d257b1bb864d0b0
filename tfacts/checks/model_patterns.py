"""Matches a glob against the name of a model in a store or an archive, where no shell could expand it."""

from __future__ import annotations

from fnmatch import fnmatchcase
from pathlib import Path

from tfacts.checks.discovery import model_identity, without_version
from tfacts.formats.detection import is_archive_name
from tfacts.support.urls import is_url


def is_off_disk(pattern: str) -> bool:
    return is_url(pattern) or any(map(is_archive_name, pattern.split("/")[:-1]))


def names_model(pattern: str, model: str, base: Path) -> bool:
    """Whether the pattern matches the model or a folder above it. A version stands for every version."""
    wanted = without_version(pattern.rstrip("/")) if is_url(pattern) else model_identity(base / pattern, base)
    parts = model_identity(model, base).split("/")
    matched = {0}  # how many of the parts the pattern so far can stand for
    for each in wanted.split("/"):
        if each == "**":
            matched = set(range(min(matched), len(parts) + 1)) if matched else matched
        else:
            matched = {at + 1 for at in matched if at < len(parts) and _matches(parts[at], each)}
    return bool(matched)


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)  # A name may hold brackets.
