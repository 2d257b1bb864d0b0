"""Copies files out of a store or an archive."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from pathlib import Path, PurePath

from tfacts.support.diagnostics import InputError
from tfacts.support.files import trying_to
from tfacts.support.paths import AnyPath, real_path
from tfacts.support.trees import TreePath


def copy_from_tree(folder: TreePath, names: Sequence[str], target: Path) -> None:
    """Copy these children of the folder into `target`, through links. Nothing that is made leads out of `target`.

    What several links lead to is copied once and then linked to, so that links cannot multiply the bytes.
    """
    copies: dict[AnyPath, Path] = {real_path(folder): target}
    pending = [(folder / name, target / name) for name in names]
    links: list[tuple[TreePath, Path]] = []
    while pending or links:
        # The links wait, so that a file is copied under its own name if it has one here.
        is_link_due = not pending
        source, copy = (links if is_link_due else pending).pop()
        if PurePath(source.name).name != source.name or PurePath(source.name).drive:
            raise InputError(source, "cannot copy: this name would be a path on this system")
        if source.is_symlink() and not is_link_due:
            links.append((source, copy))
            continue
        with trying_to("copy", source):
            source.stat()
        if (first := copies.setdefault(real_path(source), copy)) != copy:
            copy.symlink_to(os.path.relpath(first, copy.parent))
        elif source.is_dir():
            copy.mkdir()
            pending += ((child, copy / child.name) for child in source.iterdir())
        elif source.is_file():
            with source.open("rb") as file, copy.open("xb") as written:
                shutil.copyfileobj(file, written)
        else:
            raise InputError(source, "cannot copy: this is not a readable file")
