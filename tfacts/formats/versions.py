"""The numbered versions of a model, and the one that TF Serving picks."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Literal

from tfacts.formats.detection import model_file_in
from tfacts.ir.surroundings import Version
from tfacts.support.paths import AnyPath, is_folder

_NUMBER = re.compile(r"\s*[-+]?\d+\s*", re.ASCII)


def version_number(name: str) -> int | None:
    return int(name) if _NUMBER.fullmatch(name) and -(2**63) <= int(name) < 2**63 else None


def versions_in(folder: AnyPath) -> list[Version]:
    """Its numbered children. Empty if none holds a model, since the folder is then no base."""
    versions = numbered_children(folder)
    return versions if readable_version(versions) else []


def numbered_children(folder: AnyPath) -> list[Version]:
    """The one that TF Serving prefers comes last."""
    children = [child for child in folder.iterdir() if _NUMBER.fullmatch(child.name)]
    children.sort(key=lambda child: (version_number(child.name) is not None, int(child.name), os.fsencode(child.name)))
    return [Version(child.name, version_number(child.name), _content(child)) for child in children]


def _content(path: AnyPath) -> Literal["model", "folder", "file"]:
    return "model" if model_file_in(path) else "folder" if is_folder(path) else "file"


def served_version(versions: Sequence[Version]) -> str | None:
    """TF Serving tries only the highest, whatever it holds."""
    return versions[-1].name if versions and versions[-1].number is not None else None


def readable_version(versions: Sequence[Version]) -> str | None:
    """The highest that holds a model."""
    return next((each.name for each in reversed(versions) if each.content == "model"), None)
