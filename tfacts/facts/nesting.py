"""Facts of where a SavedModel's folder lies."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from tfacts.facts.numbering import Numbering, Row
from tfacts.formats.detection import model_file_in
from tfacts.formats.versions import version_number


def inside_version(ids: Numbering) -> Iterable[Row]:
    if ids.module.surroundings.folder:
        folder = Path(os.path.normpath(ids.module.surroundings.folder))
        if version_number(folder.parent.name) is not None and not model_file_in(folder.parent):
            yield folder.name, folder.parent.name


TABLES = (inside_version,)
