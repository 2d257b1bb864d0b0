"""Finds the file that an input means: in a SavedModel, a folder of versions or a Hugging Face cache."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tfacts.formats.detection import explain_no_model, model_file_in
from tfacts.formats.folder import open_file
from tfacts.formats.versions import readable_version, version_number, versions_in
from tfacts.ir.surroundings import Version
from tfacts.support.files import trying_to


class Located(NamedTuple):
    file: Path
    versions: Sequence[Version] = ()  # those among which it was chosen


def locate_model(path: Path) -> Located:
    with trying_to("read", path):
        if not path.is_dir():
            return Located(path)
        if found := _in_folder(path):
            return found
        folder = _current_snapshot(path) or path
        if found := _in_folder(folder):
            return found
        raise explain_no_model(folder)


def _in_folder(folder: Path) -> Located | None:
    """Versions win over a model beside them, unless the folder is itself a version."""
    own = model_file_in(folder)
    versions = [] if own and version_number(folder.absolute().name) is not None else versions_in(folder)
    name = readable_version(versions)
    file = own if name is None else model_file_in(folder / name)
    return Located(file, versions) if file else None


def _current_snapshot(path: Path) -> Path | None:
    """For the root of a cached repository, or its `snapshots`: the revision `main`, or else the only one."""
    is_inside = Path(os.path.abspath(path)).name == "snapshots"  # noqa: PTH100 (this also removes `..`)
    folder = path if is_inside else path / "snapshots"
    snapshots = {each.name: each for each in folder.iterdir() if each.is_dir()} if folder.is_dir() else {}
    with suppress(OSError, KeyError), open_file(folder, "../refs/main") as file:
        return snapshots[os.fsdecode(file.read(256).strip())]
    return next(iter(snapshots.values())) if len(snapshots) == 1 else None
