"""Finds the file that an input means: in a SavedModel, a folder of versions or a Hugging Face cache."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tfacts.formats.detection import explain_no_model, model_file_in
from tfacts.formats.folder import open_file
from tfacts.formats.versions import readable_version, version_number, versions_in
from tfacts.ir.surroundings import Version
from tfacts.support.diagnostics import InputError
from tfacts.support.files import trying_to

_UNFINISHED = "this folder has parts of a SavedModel, but no saved_model.pb; finish the upload, or export it again"


class Located(NamedTuple):
    file: Path
    versions: Sequence[Version] = ()  # those among which it was chosen


def locate_model(path: Path) -> Located:
    with trying_to("read", path):
        if not path.is_dir():
            return Located(path)
        if found := _in_folder(path):
            return found
        folder = current_snapshot(path) or path
        if found := _in_folder(folder):
            return found
        raise InputError(folder, _UNFINISHED) if has_model_parts(folder) else explain_no_model(folder)


def has_model_parts(folder: Path) -> bool:
    """Whether the folder has files that only the export of a SavedModel writes."""
    if any(os.path.lexists(folder / name) for name in ("fingerprint.pb", "keras_metadata.pb")):
        return True
    with suppress(OSError):
        names = [each.name for each in (folder / "variables").iterdir()]
        # Training can use the same prefix, but it also keeps the file `checkpoint`.
        return "checkpoint" not in names and any(re.match(r"variables(\.index|\.data-|_temp)", name) for name in names)
    return False


def _in_folder(folder: Path) -> Located | None:
    """Versions win over a model beside them, unless the folder is itself a version."""
    own = model_file_in(folder)
    versions = [] if own and version_number(folder.absolute().name) is not None else versions_in(folder)
    name = readable_version(versions)
    file = own if name is None else model_file_in(folder / name)
    return Located(file, versions) if file else None


def current_snapshot(path: Path) -> Path | None:
    """For the root of a cached repository, or its `snapshots`: the revision `main`, or else the only one."""
    is_inside = Path(os.path.abspath(path)).name == "snapshots"  # noqa: PTH100 (this also removes `..`)
    folder = path if is_inside else path / "snapshots"
    snapshots = {each.name: each for each in folder.iterdir() if each.is_dir()} if folder.is_dir() else {}
    with suppress(OSError, KeyError), open_file(folder, "../refs/main") as file:
        return snapshots[os.fsdecode(file.read(256).strip())]
    return next(iter(snapshots.values())) if len(snapshots) == 1 else None
