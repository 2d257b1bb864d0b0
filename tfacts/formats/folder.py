"""What a SavedModel's folder holds beside the graph."""

from __future__ import annotations

import errno
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from tfacts.formats.detection import MODEL_FILES, MODEL_FOLDERS
from tfacts.support.diagnostics import InputError
from tfacts.support.files import trying_to

_LFS_POINTER = b"version https://git-lfs"


def shipped_files(folder: Path) -> list[str]:
    """The files under `assets` and `variables`, relative to the folder. A Git LFS pointer is not the file."""
    walks = (step for part in ("assets", "variables") for step in os.walk(folder / part))
    found = (Path(parent, name) for parent, _, names in walks for name in names)
    shipped = (path for path in found if os.path.exists(path) and not _head(path, folder).startswith(_LFS_POINTER))  # noqa: PTH110 (never raises)
    return sorted(path.relative_to(folder).as_posix() for path in shipped)


def _head(path: Path, folder: Path) -> bytes:
    """The first bytes of a file. Empty if it is not a readable file inside the folder."""
    with suppress(OSError):
        if path.is_file() and path.resolve().is_relative_to(folder.resolve()):
            with path.open("rb") as file:
                return file.read(32)
    return b""


def open_file(folder: Path, name: str) -> BinaryIO:
    """Open a file of the model as the loader would, through any link. A pipe or a device is an `OSError`."""
    path = folder / name
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(errno.EINVAL, "Not a regular file")
    return path.open("rb")


def may_quote(folder: Path, name: str) -> bool:
    """Whether the file lies inside the model's folder. No fact or message may hold the text of any other."""
    return Path(os.path.realpath(folder / name)).is_relative_to(os.path.realpath(folder))


def copy_companions(model_file: Path, target: Path, is_unchanged: bool) -> None:
    """Copy all that goes with a model's file. A fingerprint fits only the model that it was taken of."""
    folder = model_file.parent
    left = {*MODEL_FILES, *(() if is_unchanged else ("fingerprint.pb",))}
    has_own_folder = model_file.name in MODEL_FILES
    paths = _children(folder.resolve())
    copied = {path for path in paths if (path.name not in left if has_own_folder else path.name in MODEL_FOLDERS)}
    for path in sorted(copied):
        _copy(path, target / path.name, copied)


def _children(folder: Path) -> list[Path]:
    with trying_to("read", folder):
        return sorted(folder.iterdir())


def _copy(path: Path, target: Path, copied: set[Path]) -> None:
    """Copy a file or folder. A link stays a link: to the copy of its target, or else to the original target."""
    if path.is_symlink():
        real = Path(os.path.realpath(path))
        target.symlink_to(real if copied.isdisjoint([real, *real.parents]) else os.path.relpath(real, path.parent))
    elif path.is_dir():
        target.mkdir()
        for child in _children(path):
            _copy(child, target / child.name, copied)
    elif path.is_file() and os.access(path, os.R_OK):
        shutil.copyfile(path, target)
    else:
        raise InputError(path, "cannot copy: this is not a readable file")
