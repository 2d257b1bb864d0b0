"""Facts of what a SavedModel's folder holds, and of how it was chosen."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from tfacts.facts.assets import asset_names
from tfacts.facts.numbering import Numbering, Row
from tfacts.formats import versions
from tfacts.formats.checkpoint import DATA_FILE, INDEX_FILE
from tfacts.formats.detection import BINARY_MODEL, TEXT_MODEL, model_file_in
from tfacts.formats.folder import (
    WARMUP_FILE,
    checkpoint_files,
    lies_in,
    open_file,
    path_of_asset,
    shipped_files,
    state_of,
    unsizable_paths,
)
from tfacts.formats.serving_files import left_out, writes_checkpoint
from tfacts.formats.source import origin_of
from tfacts.support.files import read_bounded
from tfacts.support.paths import real_path

_DEBUG_INFO = "debug/saved_model_debug_info.pb"


def has_folder(ids: Numbering) -> Iterable[Row]:
    return [()] if ids.module.surroundings.folder else []


def model_file(ids: Numbering) -> Iterable[Row]:
    folder = ids.module.surroundings.folder
    paths = shipped_files(folder, asset_names(ids)) if folder else []
    return [(path,) for path in sorted([*_carried_over(ids, paths), *_new_files(ids)])]


def _carried_over(ids: Numbering, paths: Iterable[str]) -> list[str]:
    dropped = left_out(ids.module)
    return [path for path in paths if path.partition("/")[0] not in dropped]


def _new_files(ids: Numbering) -> tuple[str, ...]:
    return (DATA_FILE, INDEX_FILE) if ids.module.surroundings.folder and writes_checkpoint(ids.module) else ()


def file_state(ids: Numbering) -> Iterable[Row]:
    if folder := ids.module.surroundings.folder:
        paths = {INDEX_FILE, WARMUP_FILE, *checkpoint_files(folder), *map(path_of_asset, asset_names(ids))}
        yield from ((path, state) for path in _carried_over(ids, sorted(paths)) if (state := state_of(folder, path)))
        yield from ((path, "file") for path in _new_files(ids))


def outside_path(ids: Numbering) -> Iterable[Row]:
    if folder := ids.module.surroundings.folder:
        graph = real_path(model_file_in(folder) or folder / BINARY_MODEL)
        for path in map(path_of_asset, asset_names(ids)):
            if not lies_in(folder / path, folder):
                yield path, "with-graph" if lies_in(folder / path, graph.parent) else "elsewhere"


def unsizable_path(ids: Numbering) -> Iterable[Row]:
    folder = ids.module.surroundings.folder
    found = dict(unsizable_paths(folder)) if folder else {}
    return [(path, found[path]) for path in _carried_over(ids, sorted(found))]


def corrupt_debug_info(ids: Numbering) -> Iterable[Row]:
    if (folder := ids.module.surroundings.folder) and _carried_over(ids, [_DEBUG_INFO]):
        from tfacts.formats.messages import parse_as

        with suppress(OSError), open_file(folder, _DEBUG_INFO) as file:
            if parse_as("GraphDebugInfo", read_bounded(file, folder / _DEBUG_INFO)) is None:
                return [()]
    return []


def loader_file(ids: Numbering) -> Iterable[Row]:
    origin = origin_of(ids.module)
    if origin and origin.file.name in (BINARY_MODEL, TEXT_MODEL):
        yield origin.file.name, origin.kind, "text" if origin.is_text else "binary"


def refused_text(ids: Numbering) -> Iterable[Row]:
    objection = ids.module.surroundings.objection
    return [tuple(objection)] if objection else []


def model_version(ids: Numbering) -> Iterable[Row]:
    origin = origin_of(ids.module)
    if origin and versions.version_number(name := origin.file.parent.name) is not None:
        yield (name,)


def version_folder(ids: Numbering) -> Iterable[Row]:
    for name, number, content in ids.module.surroundings.versions:
        yield name, "" if number is None else str(number), content


def served_version(ids: Numbering) -> Iterable[Row]:
    name = versions.served_version(ids.module.surroundings.versions)
    return [(name,)] if name else []


def unversioned_file(ids: Numbering) -> Iterable[Row]:
    origin = origin_of(ids.module)
    if origin and ids.module.surroundings.versions and (file := model_file_in(origin.file.parent.parent)):
        yield (file.name,)


TABLES = (
    has_folder,
    model_file,
    file_state,
    outside_path,
    unsizable_path,
    corrupt_debug_info,
    loader_file,
    refused_text,
    model_version,
    version_folder,
    served_version,
    unversioned_file,
)
