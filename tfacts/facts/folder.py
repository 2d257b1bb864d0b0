"""Facts of what a SavedModel's folder holds."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.facts.numbering import Numbering, Row
from tfacts.formats.folder import shipped_files


def has_folder(ids: Numbering) -> Iterable[Row]:
    return [()] if ids.module.surroundings.folder else []


def model_file(ids: Numbering) -> Iterable[Row]:
    folder = ids.module.surroundings.folder
    return [(path,) for path in shipped_files(folder)] if folder else []


TABLES = (has_folder, model_file)
