"""Where the loader looks for an asset, and what is there."""

from __future__ import annotations

import os
import posixpath
from pathlib import Path

from tfacts.formats.detection import MODEL_FILES
from tfacts.formats.folder import LFS_POINTER, may_quote, open_file


def asset_path(filename: str) -> str:
    """The path from the model's folder. The loader resolves `..` by the text alone, and the system stops at a NUL."""
    return posixpath.normpath(f"assets/{filename}").partition("\0")[0]


def look_for_asset(folder: Path, filename: str) -> str:
    path = asset_path(filename)
    try:
        with open_file(folder, path) as file:
            return "lfs-pointer" if file.read(len(LFS_POINTER)) == LFS_POINTER else "file"
    except OSError:
        return "folder" if os.path.isdir(folder / path) else "missing"  # noqa: PTH112 (never raises)


def leaves_model(folder: Path | None, filename: str) -> bool:
    """In a cache of links, such as Hugging Face's, the folder that really holds the graph counts as the model's too."""
    path = asset_path(filename)
    if path.partition("/")[0] != "assets":
        return True
    if folder is None or may_quote(folder, path):
        return False
    real = Path(os.path.realpath(folder / path))
    return not any(real.is_relative_to(Path(os.path.realpath(folder / name)).parent) for name in MODEL_FILES)
