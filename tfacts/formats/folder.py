"""What a SavedModel's folder holds beside the graph."""

from __future__ import annotations

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from tfacts.formats.detection import MODEL_FILES, MODEL_FOLDERS
from tfacts.support.diagnostics import InputError
from tfacts.support.files import trying_to

CHECKPOINT_INDEX = "variables/variables.index"
_LFS_POINTER = b"version https://git-lfs"
# An index is an uncompressed table. Its first entry has no key, and a value that starts with the number of shards.
_HEADER = re.compile(rb"\x00\x00[\x01-\x7f]\x08([\x80-\xff]{0,2}[\x00-\x7f])")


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


def checkpoint_shards(folder: Path) -> list[str]:
    """The data files that the checkpoint's index calls for; none if there is no index, or it cannot be read."""
    header = _HEADER.match(_head(folder / CHECKPOINT_INDEX, folder))
    count = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(header[1])) if header else 0
    return [f"variables/variables.data-{shard:05}-of-{count:05}" for shard in range(count)]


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
