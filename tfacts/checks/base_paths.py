"""Finds on this machine, or in a store, the base paths that a config gives as the server sees them."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple, TypeAlias

from tfacts.formats.detection import is_archive_name, lies_in_archive, model_file_in
from tfacts.formats.storage import as_path
from tfacts.formats.versions import numbered_children
from tfacts.ir.surroundings import Version
from tfacts.support.diagnostics import InputError
from tfacts.support.files import trying_to
from tfacts.support.paths import AnyPath, exists, is_folder
from tfacts.support.urls import is_url

# Each pair is a folder as the server sees it, and where that folder is for tfacts.
PathMap: TypeAlias = Sequence[tuple[str, str]]


class BaseFolder(NamedTuple):
    path: AnyPath
    versions: Sequence[Version]  # The one that TF Serving prefers comes last.
    positions: dict[int, int]  # Of each number among those, ascending. Of two names for one, the later counts.
    is_model: bool  # A model's file lies in the folder itself.


def is_relative(base_path: str) -> bool:
    return not base_path.startswith("/") and not is_url(base_path)


def find_base(base_path: str, config: AnyPath, path_map: PathMap) -> BaseFolder:
    """The longest mapped folder that holds the path applies. Failing that, a relative path starts beside the config."""
    written = base_path.removeprefix("file://")
    wanted = PurePosixPath(written)
    holders = [each for each in path_map if is_url(each[0]) == is_url(written) and wanted.is_relative_to(each[0])]
    if holders:
        server, here = max(holders, key=lambda each: len(PurePosixPath(each[0]).parts))
        path = as_path(posixpath.join(here, *wanted.relative_to(server).parts))
    else:
        path = as_path(str(config.parent / written) if is_relative(written) else written)
    if lies_in_archive(path) and any(map(is_archive_name, wanted.parts)):
        raise InputError(path, f"its base path '{path}' is in an archive, and the server reads only folders")
    if not exists(path):
        remedy = "check the config and --map-path" if holders else _remedy(wanted, config.parent)
        raise InputError(path, f"its base path '{path}' was not found; {remedy}")
    with trying_to(f"list its base path '{path}'", path):
        versions = numbered_children(path)
    positions = {each.number: position for position, each in enumerate(versions) if each.number is not None}
    return BaseFolder(path, versions, positions, model_file_in(path) is not None)


def _remedy(wanted: PurePosixPath, beside_config: AnyPath) -> str:
    """Suggest a folder that has the end of the path, if one lies beside the config or in the working directory."""
    folders = [each for each in (beside_config, Path()) if isinstance(each, Path)]
    for root in reversed(wanted.parents) if wanted.is_absolute() else ():
        for folder in folders:
            if is_folder(folder / wanted.relative_to(root)):
                server = root / wanted.parts[1] if root == root.parent else root
                here = folder / server.relative_to(root)
                return f"if the server's {server} is '{here}' here, add --map-path {shlex.quote(f'{server}={here}')}"
    return "if only the server has that path, say where it is here with --map-path SERVER=HERE"
