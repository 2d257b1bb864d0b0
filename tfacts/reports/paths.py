"""File names relative to the repository, as GitHub needs them for annotations."""

from __future__ import annotations

import os
from pathlib import PurePath


def in_repository(file: str) -> str:
    """The path from the checkout's root: the workspace in GitHub Actions, and elsewhere the working directory."""
    try:
        file = os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE") or os.curdir)
    except ValueError:  # The file is on another drive, or the name is not a path.
        return file
    return PurePath(file).as_posix()
