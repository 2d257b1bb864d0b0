"""Copies what goes with a model's file into an output."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from tfacts.formats.detection import MODEL_FILES, MODEL_FOLDERS
from tfacts.support.diagnostics import InputError
from tfacts.support.files import trying_to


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
