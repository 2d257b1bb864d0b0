"""Facts of where a SavedModel's folder lies."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from tfacts.facts.numbering import Numbering, Row
from tfacts.formats.detection import model_file_in
from tfacts.formats.versions import version_number
from tfacts.support.diagnostics import InputError
from tfacts.support.paths import normalized


def inside_version(ids: Numbering) -> Iterable[Row]:
    if ids.module.surroundings.folder:
        folder = normalized(ids.module.surroundings.folder)
        with suppress(InputError):  # A store may grant access to the model's own prefix alone.
            if version_number(folder.parent.name) is not None and not model_file_in(folder.parent):
                yield folder.name, folder.parent.name


TABLES = (inside_version,)
