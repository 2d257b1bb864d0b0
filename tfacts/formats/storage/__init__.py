"""Turns what a user names into a path: on this machine, in an object store, or in an archive that lies in either."""

from __future__ import annotations

import os
from pathlib import Path

from tfacts.formats.detection import ARCHIVE_SUFFIXES
from tfacts.support.paths import AnyPath, TreePath


def as_path(text: str | Path) -> AnyPath:
    return Path(text)


def is_archive(path: AnyPath) -> bool:
    """Whether the path is the top of an archive."""
    return isinstance(path, TreePath) and not path.parts and path.tree.name.lower().endswith(ARCHIVE_SUFFIXES)


def lies_in_archive(path: AnyPath) -> bool:
    return isinstance(path, TreePath) and is_archive(TreePath(path.tree))


def local_archive(path: Path) -> Path | None:
    """The archive that the path names, or leads into."""
    named = (each for each in (*reversed(path.parents), path) if each.name.lower().endswith(ARCHIVE_SUFFIXES))
    return next((each for each in named if os.path.isfile(each)), None)  # noqa: PTH113 (never raises)
