"""What a SavedModel's folder holds beside the graph."""

from __future__ import annotations

import errno
import os
import posixpath
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

from tfacts.support.paths import AnyPath, entries, exists, is_folder, is_within, real_path
from tfacts.support.trees import TreePath

WARMUP_FILE = "assets.extra/tf_serving_warmup_requests"
LFS_POINTER = rb"(?:\xef\xbb\xbf)?version https://git-lfs"  # a pattern for the start of a file
# No other file is read to see if it is a pointer, which takes a request in a store.
_LFS_POINTER_SIZES = range(23, 160)
_MOST_ENTRIES = 200_000  # A link could lead to a whole disk.


def open_file(folder: AnyPath, name: str) -> BinaryIO:
    """Open a file of the model as the loader would, through any link. A pipe or a device is an `OSError`."""
    path = folder / name
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file")
    # The files of /proc claim to be empty, and reading some of them never ends.
    return (path if status.st_size else Path(os.devnull)).open("rb")


def file_size(folder: AnyPath, name: str) -> int | None:
    """The bytes of a regular file, through any link. The file is not opened."""
    with suppress(OSError, ValueError):
        status = (folder / name).stat()
        return status.st_size if stat.S_ISREG(status.st_mode) else None
    return None


def file_sizes(folder: AnyPath) -> dict[str, int]:
    """The bytes of each file below the folder, by name. Behind a link to a folder, only the checkpoint counts."""
    names = sorted({*_files_below(folder, "."), *checkpoint_files(folder)})
    return {name: size for name in names if (size := file_size(folder, name)) is not None}


def state_of(folder: AnyPath, name: str) -> Literal["file", "lfs-pointer", "folder", "unreadable", "unknown"] | None:
    """What the loader finds under this name, if anything. In a store or an archive, `..` is not followed."""
    path = folder / name
    if isinstance(path, TreePath) and ".." in path.parts:
        return "unknown"
    if not exists(path):
        return None
    try:
        with open_file(folder, name) as file:
            may_point = file_size(folder, name) in _LFS_POINTER_SIZES
            return "lfs-pointer" if may_point and re.match(LFS_POINTER, file.read(64)) else "file"
    except OSError:
        return "folder" if path.is_dir() else "unreadable"


def lies_in(path: AnyPath, folder: AnyPath) -> bool:
    """Whether the path is in the folder once all links are followed."""
    return is_within(real_path(path), real_path(folder))


def may_quote(folder: AnyPath, name: str) -> bool:
    """Whether the file lies inside the model's folder. No fact or message may hold the text of any other."""
    return lies_in(folder / name, folder)


def path_of_asset(filename: str) -> str:
    """The path from the model's folder. The loader resolves `..` by the text alone, and the system stops at a NUL."""
    return posixpath.normpath(f"assets/{filename}").partition("\0")[0]


def checkpoint_files(folder: AnyPath) -> list[str]:
    """The names that begin with the prefix that the loader gives the restore op."""
    with suppress(OSError):
        return [f"variables/{each.name}" for each in entries(folder / "variables") if each.name.startswith("variables")]
    return []


def shipped_files(folder: AnyPath, assets: Iterable[str] = ()) -> list[str]:
    """The files under `assets` and `variables`, relative to the folder. A Git LFS pointer is not the file.

    Behind a link to a folder, only the checkpoint and the `assets` are looked for, since other names could be secret.
    """
    names = {name for part in ("assets", "variables") if may_quote(folder, part) for name in _files_below(folder, part)}
    names.update(checkpoint_files(folder), (name for name in map(path_of_asset, assets) if name.startswith("assets/")))
    return sorted(name for name in names if state_of(folder, name) in ("file", "unreadable"))


def _files_below(folder: AnyPath, top: str) -> Iterator[str]:
    """The name of all that is no folder. Below `top`, a link to a folder is not followed."""
    pending = [top]
    for parent in pending:
        with suppress(OSError):
            for child in entries(folder / parent):
                name = posixpath.normpath(f"{parent}/{child.name}")
                if child.is_symlink():
                    yield from () if is_folder(folder / name) else (name,)
                elif child.is_dir():
                    pending.append(name)
                else:
                    yield name


def unsizable_paths(folder: AnyPath) -> Iterator[tuple[str, str]]:
    """What stops a walk that follows every link, with the reason: `dangling`, `cycle` or `unreadable`.

    What lies outside the folder is reported under the name of the link that leads out.
    """
    root = real_path(folder)
    visited, count = set(), 0
    pending: list[tuple[str, tuple[AnyPath, ...]]] = [(".", (root,))]  # each name, with the real folders on its way
    while pending and count < _MOST_ENTRIES:
        name, way = pending.pop()
        if (real := way[-1]) in visited:
            continue
        visited.add(real)
        try:
            children = entries(real)
        except OSError:
            yield name, "unreadable"
            continue
        count += len(children)
        is_inside = is_within(real, root)
        for child in children:
            shown = posixpath.normpath(f"{name}/{child.name}") if is_inside else name
            if reason := _why_unreachable(child):
                yield shown, reason
            elif child.is_dir():
                target = real_path(real / child.name) if child.is_symlink() else real / child.name
                if child.is_symlink() and any(is_within(each, target) for each in way):
                    yield shown, "cycle"
                else:
                    pending.append((shown, (*way, target) if child.is_symlink() else (*way[:-1], target)))


def _why_unreachable(entry: os.DirEntry[str] | TreePath) -> str | None:
    try:
        if entry.is_symlink():
            entry.stat()
    except OSError as error:
        return "unreadable" if isinstance(error, PermissionError) else "dangling"
    return None
