"""What a SavedModel's folder holds beside the graph."""

from __future__ import annotations

import os
import re
from pathlib import Path

CHECKPOINT_INDEX = "variables/variables.index"
# An index is an uncompressed table. Its first entry has no key, and a value that starts with the number of shards.
_HEADER = re.compile(rb"\x00\x00[\x01-\x7f]\x08([\x80-\xff]{0,2}[\x00-\x7f])")


def shipped_files(folder: Path) -> list[str]:
    """The files under `assets` and `variables`, relative to the folder. None is opened."""
    found = (
        Path(parent, name)
        for part in ("assets", "variables")
        for parent, _, names in os.walk(folder / part)
        for name in names
    )
    return sorted(path.relative_to(folder).as_posix() for path in found if os.path.exists(path))  # noqa: PTH110 (never raises)


def checkpoint_shards(folder: Path) -> list[str]:
    """The data files that the checkpoint's index calls for; none if there is no index, or it cannot be read."""
    index = folder / CHECKPOINT_INDEX
    try:
        if not index.is_file() or not index.resolve().is_relative_to(folder.resolve()):
            return []
        with index.open("rb") as file:
            header = _HEADER.match(file.read(16))
    except OSError:
        return []
    count = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(header[1])) if header else 0
    return [f"variables/variables.data-{shard:05}-of-{count:05}" for shard in range(count)]
