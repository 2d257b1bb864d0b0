"""Reads a SavedModel's checkpoint."""

from __future__ import annotations

import re
from pathlib import Path

from tfacts.formats.folder import open_file

CHECKPOINT_INDEX = "variables/variables.index"
# An index is an uncompressed table. Its first entry has no key, and a value that starts with the number of shards.
_HEADER = re.compile(rb"\x00\x00[\x01-\x7f]\x08([\x80-\xff]{0,2}[\x00-\x7f])")


def checkpoint_shards(folder: Path) -> list[str]:
    """The data files that the checkpoint's index calls for; none if there is no index, or it cannot be read."""
    try:
        with open_file(folder, CHECKPOINT_INDEX) as file:
            header = _HEADER.match(file.read(32))
    except OSError:
        return []
    count = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(header[1])) if header else 0
    return [f"variables/variables.data-{shard:05}-of-{count:05}" for shard in range(count)]
