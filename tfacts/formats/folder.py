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

WARMUP_FILE = "assets.extra/tf_serving_warmup_requests"
LFS_POINTER = rb"(?:\xef\xbb\xbf)?version https://git-lfs"  # a pattern for the start of a file
_MOST_ENTRIES = 200_000  # A link could lead to a whole disk.


def open_file(folder: Path, name: str) -> BinaryIO:
    """Open a file of the model as the loader would, through any link. A pipe or a device is an `OSError`."""
    path = folder / name
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file")
    # The files of /proc claim to be empty, and reading some of them never ends.
    return (path if status.st_size else Path(os.devnull)).open("rb")


def state_of(folder: Path, name: str) -> Literal["file", "lfs-pointer", "folder", "unreadable"] | None:
    """What the loader finds under this name, if anything."""
    if not os.path.exists(folder / name):  # noqa: PTH110 (never raises)
        return None
    try:
        with open_file(folder, name) as file:
            return "lfs-pointer" if re.match(LFS_POINTER, file.read(64)) else "file"
    except OSError:
        return "folder" if (folder / name).is_dir() else "unreadable"


def lies_in(path: Path, folder: Path) -> bool:
    """Whether the path is in the folder once all links are followed."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def may_quote(folder: Path, name: str) -> bool:
    """Whether the file lies inside the model's folder. No fact or message may hold the text of any other."""
    return lies_in(folder / name, folder)


def path_of_asset(filename: str) -> str:
    """The path from the model's folder. The loader resolves `..` by the text alone, and the system stops at a NUL."""
    return posixpath.normpath(f"assets/{filename}").partition("\0")[0]


def checkpoint_files(folder: Path) -> list[str]:
    """The names that begin with the prefix that the loader gives the restore op."""
    with suppress(OSError):
        return [f"variables/{each.name}" for each in (folder / "variables").glob("variables*")]
    return []


def shipped_files(folder: Path, assets: Iterable[str] = ()) -> list[str]:
    """The files under `assets` and `variables`, relative to the folder. A Git LFS pointer is not the file.

    Behind a link to a folder, only the checkpoint and the `assets` are looked for, since other names could be secret.
    """
    walks = (step for part in ("assets", "variables") if may_quote(folder, part) for step in os.walk(folder / part))
    names = {Path(parent, name).relative_to(folder).as_posix() for parent, _, files in walks for name in files}
    names.update(checkpoint_files(folder), (name for name in map(path_of_asset, assets) if name.startswith("assets/")))
    return sorted(name for name in names if state_of(folder, name) in ("file", "unreadable"))


def unsizable_paths(folder: Path) -> Iterator[tuple[str, str]]:
    """What stops a walk that follows every link, with the reason: `dangling`, `cycle` or `unreadable`.

    What lies outside the folder is reported under the name of the link that leads out.
    """
    root = Path(os.path.realpath(folder))
    visited, entries = set(), 0
    pending: list[tuple[str, tuple[Path, ...]]] = [(".", (root,))]  # a folder's name, and the real folders on its way
    while pending and entries < _MOST_ENTRIES:
        name, way = pending.pop()
        if (real := way[-1]) in visited:
            continue
        visited.add(real)
        try:
            with os.scandir(real) as listing:
                children = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            yield name, "unreadable"
            continue
        entries += len(children)
        is_inside = real.is_relative_to(root)
        for child in children:
            shown = posixpath.normpath(f"{name}/{child.name}") if is_inside else name
            if reason := _why_unreachable(child):
                yield shown, reason
            elif child.is_dir():
                target = Path(os.path.realpath(child) if child.is_symlink() else child)
                if child.is_symlink() and any(each.is_relative_to(target) for each in way):
                    yield shown, "cycle"
                else:
                    pending.append((shown, (*way, target) if child.is_symlink() else (*way[:-1], target)))


def _why_unreachable(entry: os.DirEntry[str]) -> str | None:
    try:
        if entry.is_symlink():
            entry.stat()
    except OSError as error:
        return "unreadable" if isinstance(error, PermissionError) else "dangling"
    return None
