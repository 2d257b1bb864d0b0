"""Finds the models that the inputs name, and says which model a path means."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfacts.formats.detection import MODEL_FILES, model_file_in
from tfacts.formats.locating import current_snapshot, has_model_parts
from tfacts.formats.versions import versions_in


def find_models(inputs: Sequence[str]) -> list[str]:
    """The SavedModels below the inputs, each once. An input with none is kept, to be read as a file or refused."""
    models: dict[str, str] = {}
    for given in inputs:
        found = [] if given in ("-", "") else list(_search(Path(given)))
        for model in [given if path == Path(given) else str(path) for path in found] or [given]:
            models.setdefault(os.path.normpath(Path(model).absolute()), model)
    return list(models.values())


def _search(root: Path) -> Iterator[Path]:
    pending, bases = [root], set()
    while pending:
        folder = pending.pop()
        try:
            if model_file_in(folder):
                yield folder
                continue
            children = sorted(child for child in folder.iterdir() if not child.name.startswith(".") and child.is_dir())
            versions = {folder / each.name for each in versions_in(folder) if each.content == "model"}
            if versions:
                bases.add(folder)
                yield folder
            elif has_model_parts(folder) and folder.parent not in bases:  # The check of a base judges its versions.
                yield folder
            elif (snapshot := current_snapshot(folder)) and snapshot in children:
                children = [snapshot]
            if folder == root or not folder.is_symlink():  # A link could lead into a cycle, or across the whole disk.
                pending += (child for child in reversed(children) if child not in versions)
        except OSError:
            yield folder  # This is a file, or an unreadable folder that may hold a model.


def model_identity(model: str | Path, base: Path) -> str:
    """The model's path from the folder `base`, without the name of its file and without its version number."""
    if model == "-":
        return "-"
    path = Path(os.path.normpath(Path(model).absolute()))
    if path.name in MODEL_FILES:
        path = path.parent
    if path.name.isascii() and path.name.isdigit() and not os.path.isfile(path):  # noqa: PTH113 (it never raises)
        path = path.parent
    base = base.resolve()
    # Resolve links only down to `base`, since a link below it may point somewhere new after each export.
    for shared in (base, *base.parents):
        for start in (*reversed(path.parents), path):
            if Path(os.path.realpath(start)) == shared:
                return Path(os.path.relpath(shared / path.relative_to(start), base)).as_posix()
    return path.as_posix()  # The model is on another drive.
