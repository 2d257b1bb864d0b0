"""Facts of what a SavedModel's checkpoint holds."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.facts.numbering import Numbering, Row
from tfacts.formats.checkpoint import checkpoint_shards


def checkpoint_shard(ids: Numbering) -> Iterable[Row]:
    folder = ids.module.surroundings.folder
    return [(path,) for path in checkpoint_shards(folder)] if folder else []


TABLES = (checkpoint_shard,)
