"""File names relative to the repository, as GitHub needs them for annotations."""

from __future__ import annotations

import os
from pathlib import Path, PurePath

from tfacts.support.urls import is_url


def repository() -> Path:
    """The checkout's root: the workspace in GitHub Actions, and elsewhere the working directory."""
    return Path(os.environ.get("GITHUB_WORKSPACE") or os.curdir)


def in_repository(file: str) -> str:
    if is_url(file):
        return file
    try:
        file = os.path.relpath(file, repository())
    except ValueError:  # The file is on another drive, or the name is not a path.
        return file
    return PurePath(file).as_posix()
