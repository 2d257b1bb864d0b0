"""What a SavedModel's folder holds beside the graph."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

CHECKPOINT_INDEX = "variables/variables.index"
_LFS_POINTER = b"version https://git-lfs"
# An index is an uncompressed table. Its first entry has no key, and a value that starts with the number of shards.
_HEADER = re.compile(rb"\x00\x00[\x01-\x7f]\x08([\x80-\xff]{0,2}[\x00-\x7f])")


def shipped_files(folder: Path) -> list[str]:
    """The files under `assets` and `variables`, relative to the folder. A Git LFS pointer is not the file."""
    walks = (step for part in ("assets", "variables") for step in os.walk(folder / part))
    found = (Path(parent, name) for parent, _, names in walks for name in names)
    shipped = (path for path in found if os.path.exists(path) and not _head(path, folder).startswith(_LFS_POINTER))  # noqa: PTH110 (never raises)
    return sorted(path.relative_to(folder).as_posix() for path in shipped)


def _head(path: Path, folder: Path) -> bytes:
    """Nothing, for what is not a readable file inside the folder."""
    with suppress(OSError):
        if path.is_file() and path.resolve().is_relative_to(folder.resolve()):
            with path.open("rb") as file:
                return file.read(32)
    return b""


def checkpoint_shards(folder: Path) -> list[str]:
    """The data files that the checkpoint's index calls for; none if there is no index, or it cannot be read."""
    header = _HEADER.match(_head(folder / CHECKPOINT_INDEX, folder))
    count = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(header[1])) if header else 0
    return [f"variables/variables.data-{shard:05}-of-{count:05}" for shard in range(count)]
