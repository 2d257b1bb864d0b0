"""Copies what goes with a model's file into an output, and nothing that a link could steal from elsewhere."""

from __future__ import annotations

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tfacts.formats.checkpoint import INDEX_FILE
from tfacts.formats.checkpoint.data import verify
from tfacts.formats.checkpoint.faults import CheckpointFault
from tfacts.formats.checkpoint.index import Entry, read_index
from tfacts.formats.detection import MODEL_FILES, MODEL_FOLDERS
from tfacts.formats.folder import may_quote
from tfacts.formats.storage.copying import copy_from_tree
from tfacts.ir.types import element_count
from tfacts.support.diagnostics import InputError
from tfacts.support.files import trying_to
from tfacts.support.paths import AnyPath, real_path
from tfacts.support.trees import TreePath


def copy_companions(model_file: AnyPath, target: Path, left_out: Iterable[str]) -> dict[Path, Path]:
    """Returns the links that lead out of `target`, by name."""
    folder = real_path(model_file.parent)
    left = {*MODEL_FILES, *left_out}
    has_own_folder = model_file.name in MODEL_FILES
    names = [name for name in _children(folder) if name not in left and (has_own_folder or name in MODEL_FOLDERS)]
    if isinstance(folder, TreePath):
        copy_from_tree(folder, names, target)
        return {}
    copier = _Copier(folder, target, {folder / name for name in names})
    for name in names:
        copier.copy(folder / name)
    return copier.kept_links


def _children(folder: AnyPath) -> list[str]:
    with trying_to("read", folder):
        return sorted(each.name for each in folder.iterdir())


class _Copier:
    def __init__(self, folder: Path, target: Path, copied: set[Path]) -> None:
        self._folder, self._target, self._copied = folder, target, copied
        self.kept_links: dict[Path, Path] = {}

    def copy(self, path: Path) -> None:
        name, real = path.relative_to(self._folder), Path(os.path.realpath(path))
        target, is_link = self._target / name, real != path or path.is_symlink()
        if is_link and not self._copied.isdisjoint([real, *real.parents]):
            target.symlink_to(os.path.relpath(real, path.parent))
        elif is_link and real not in self._checkpoint and not (name == Path("variables") and self._checkpoint):
            target.symlink_to(real)
            self.kept_links[name] = real
        elif path.is_dir():
            target.mkdir()
            for child in _children(path):
                self.copy(path / child)
        elif path.is_file() and os.access(path, os.R_OK):
            shutil.copyfile(path, target)
        else:
            raise InputError(path, "cannot copy: this is not a readable file")

    @cached_property
    def _checkpoint(self) -> set[Path]:
        return {Path(os.path.realpath(self._folder / name)) for name in _checkpoint_files(self._folder)}


def _checkpoint_files(folder: Path) -> Iterator[str]:
    """The index, if it is valid, and each data file outside the folder that it vouches for."""
    with suppress(CheckpointFault):
        index = read_index(folder)
        shards: defaultdict[str, list[Entry]] = defaultdict(list)
        for name in index.names():
            for entry in index.parts(name):
                shards[entry.path].append(entry)
        yield INDEX_FILE
        outside = (path for path in shards if not may_quote(folder, path))
        yield from (path for path in outside if _is_covered(folder, path, shards[path], index.is_big_endian))


def _is_covered(folder: Path, path: str, entries: list[Entry], is_big_endian: bool) -> bool:
    """Whether checksums account for every byte. Anyone can write an index that merely names a file."""
    end = 0
    for entry, verdict in verify(folder, entries, is_big_endian):
        if verdict not in ("sound", "nan") or entry.offset > end:
            return False
        # Without elements there is nothing to check, whatever size the entry claims.
        end = max(end, entry.offset + entry.size) if element_count(entry.shape) else end
    return 0 < (folder / path).stat().st_size <= end  # The files of /proc claim to be empty.
