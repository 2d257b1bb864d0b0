"""Finds the file that an input means: in a SavedModel, a folder of versions, an archive or a Hugging Face cache."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from tfacts.formats.detection import (
    HEAD,
    MODEL_SUFFIXES,
    explain_no_model,
    explain_server_config,
    is_archive,
    is_archive_name,
    is_server_config,
    lies_in_archive,
    model_file_in,
)
from tfacts.formats.folder import open_file
from tfacts.formats.storage import as_path
from tfacts.formats.versions import readable_version, served_version, version_number, versions_in
from tfacts.ir.surroundings import Version
from tfacts.support.diagnostics import InputError
from tfacts.support.files import trying_to
from tfacts.support.paths import AnyPath, lexists, normalized, real_path

_UNFINISHED = "this folder has parts of a SavedModel, but no saved_model.pb; finish the upload, or export it again"
_MOST_LISTED = 10


class Located(NamedTuple):
    file: AnyPath
    versions: Sequence[Version] = ()  # those among which it was chosen


def locate_model(path: AnyPath) -> Located:
    with trying_to("read", path):
        if not path.is_dir():
            return Located(path)
        folder = model_folder(path)
        if found := _in_folder(folder):
            return found
        raise InputError(folder, _UNFINISHED) if has_model_parts(folder) else explain_no_model(folder)


def model_folder(path: AnyPath) -> AnyPath:
    """The folder of the model or of its versions. An archive stands for the one model in it, however deep that lies."""
    with trying_to("read", path):
        if not path.is_dir() or _in_folder(path):
            return path
        if not is_archive(path):
            return current_snapshot(path) or path
        found = list(models_below(path))
    if len(found) > 1:
        notes = [(each, "this is one of them") for each in found[:_MOST_LISTED]]
        raise InputError(path, f"this archive holds {len(found):,} models; name one", notes)
    return found[0] if found else path


def names_server_config(path: str) -> bool:
    """Whether an input is a config of TF Serving. One in an archive, or under a model's name, is not."""
    if path == "-" or is_archive_name(path):  # Opening an archive takes a scan of it.
        return False
    with suppress(InputError, OSError):
        file = as_path(path)
        is_named_as_model = file.suffix.lower() in MODEL_SUFFIXES and "config" not in file.name.lower()
        if not is_named_as_model and not lies_in_archive(file) and file.is_file():
            with open_file(file.parent, file.name) as opened:
                return is_server_config(file.name, opened.read(HEAD))
    return False


def two_highest_versions(given: str) -> tuple[str, str]:
    """The paths of the last version below the highest that holds a model, and of the highest."""
    if names_server_config(given):
        raise explain_server_config(given)
    base = model_folder(as_path(given))
    with trying_to("read", base):
        versions = versions_in(base) if base.is_dir() else []
    names = [each.name for each in versions if each.content == "model"]
    if (served := served_version(versions)) is not None and served not in names:
        raise InputError(
            given, f"its highest version, '{served}', holds no model; finish the upload, or name two versions"
        )
    if len(names) < 2:
        found = f"has only the version '{names[0]}'" if names else "is no folder of numbered versions"
        raise InputError(given, f"this {found}; to compare, give two models or a folder with two versions")
    return str(base / names[-2]), str(base / names[-1])


def models_below(root: AnyPath) -> Iterator[AnyPath]:
    """Each SavedModel and each folder of versions, in order, and whatever cannot be searched."""
    pending, bases = [root], set()
    while pending:
        folder = pending.pop()
        try:
            if not folder.is_dir() or model_file_in(folder):
                yield folder
                continue
            visible = (child for child in folder.iterdir() if not child.name.startswith("."))
            children = sorted((child for child in visible if child.is_dir()), key=str)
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
            yield folder  # An unreadable folder may hold a model.


def has_model_parts(folder: AnyPath) -> bool:
    """Whether the folder has files that only the export of a SavedModel writes."""
    if any(lexists(folder / name) for name in ("fingerprint.pb", "keras_metadata.pb")):
        return True
    with suppress(OSError):
        names = [each.name for each in (folder / "variables").iterdir()]
        # Training can use the same prefix, but it also keeps the file `checkpoint`.
        return "checkpoint" not in names and any(re.match(r"variables(\.index|\.data-|_temp)", name) for name in names)
    return False


def _in_folder(folder: AnyPath) -> Located | None:
    """Versions win over a model beside them, unless the folder is itself a version."""
    own = model_file_in(folder)
    versions = [] if own and version_number(folder.absolute().name) is not None else versions_in(folder)
    name = readable_version(versions)
    file = own if name is None else model_file_in(folder / name)
    return Located(file, versions) if file else None


def current_snapshot(path: AnyPath) -> AnyPath | None:
    """For the root of a cached repository, or its `snapshots`: the revision `main`, or else the only one."""
    folder = path if normalized(path).name == "snapshots" else path / "snapshots"
    snapshots = {each.name: each for each in folder.iterdir() if each.is_dir()} if folder.is_dir() else {}
    if len(snapshots) <= 1:
        return next(iter(snapshots.values()), None)
    with suppress(OSError, KeyError), open_file(real_path(folder).parent, "refs/main") as file:
        return snapshots[os.fsdecode(file.read(256).strip())]
    return None
