"""Facts of what a SavedModel has beside its graph."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.facts.numbering import Numbering, Row


def has_folder(ids: Numbering) -> Iterable[Row]:
    return [] if ids.module.surroundings.files is None else [()]


def model_file(ids: Numbering) -> Iterable[Row]:
    return [(path,) for path in ids.module.surroundings.files or ()]


def checkpoint_shard(ids: Numbering) -> Iterable[Row]:
    return [(path,) for path in ids.module.surroundings.checkpoint_shards]


def object_graph_variable(ids: Numbering) -> Iterable[Row]:
    return [(name,) for name in ids.module.surroundings.object_graph_variables]


TABLES = (has_folder, model_file, checkpoint_shard, object_graph_variable)
