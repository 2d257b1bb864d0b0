"""Stands in for `os.path`, for a `Path` on this machine or a `TreePath` in an object store or an archive."""

from __future__ import annotations

import errno
import os
import stat
from pathlib import Path
from typing import TypeAlias

from tfacts.support.trees import TreePath

AnyPath: TypeAlias = Path | TreePath


def exists(path: AnyPath) -> bool:
    return bool(_mode(path))


def lexists(path: AnyPath) -> bool:
    """A dangling link counts."""
    return bool(_mode(path, follow_symlinks=False))


def is_folder(path: AnyPath) -> bool:
    """Unlike `Path.is_dir`, this is false if the answer is denied."""
    return stat.S_ISDIR(_mode(path))


def entries(folder: AnyPath) -> list[os.DirEntry[str] | TreePath]:
    """The children, by name. Their kinds are known without another call to the system."""
    if isinstance(folder, TreePath):
        return sorted(folder.iterdir(), key=lambda entry: entry.name)
    with os.scandir(folder) as listing:
        return sorted(listing, key=lambda entry: entry.name)


def normalized(path: AnyPath) -> AnyPath:
    """The absolute path, with `..` resolved by the text alone."""
    return Path(os.path.normpath(path.absolute())) if isinstance(path, Path) else path


def real_path(path: AnyPath) -> AnyPath:
    """The absolute path, with all links followed. One that leads out of its tree ends at `..`, which names nothing."""
    if isinstance(path, Path):
        return Path(os.path.realpath(path))
    try:
        return TreePath(path.tree, ("..",) if ".." in path.parts else path.tree.resolve(path.parts))
    except OSError as error:
        return path if error.errno == errno.ELOOP else TreePath(path.tree, ("..",))


def is_within(path: AnyPath, folder: AnyPath) -> bool:
    """Whether a real path is that real folder, or lies below it."""
    return ".." not in path.parts and path.parts[: len(folder.parts)] == folder.parts


def _mode(path: AnyPath, follow_symlinks: bool = True) -> int:
    try:
        return path.stat(follow_symlinks=follow_symlinks).st_mode
    except (OSError, ValueError):  # The name may hold a NUL.
        return 0
