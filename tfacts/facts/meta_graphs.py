"""Facts of what a model says of its MetaGraphs, beside their entry points."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.facts.numbering import Numbering, Row
from tfacts.facts.objects import meta_graph_of
from tfacts.formats.origin import Origin
from tfacts.formats.saved_functions import saved_functions
from tfacts.formats.source import origin_of
from tfacts.ir.serving import dropped_meta_graphs
from tfacts.support.paths import lexists


def _saved_model(ids: Numbering) -> Origin | None:
    return origin_of(ids.module) if ids.module.surroundings.is_saved_model else None


def meta_graph(ids: Numbering) -> Iterable[Row]:
    offered = origin.meta_graphs if (origin := _saved_model(ids)) else ()
    tags, dropped = (
        (",".join(sorted(set(each.meta_info_def.tags))) for each in offered),
        dropped_meta_graphs(ids.module),
    )
    return [(index, each) for index, each in enumerate(tags) if index not in dropped]


def meta_graph_tag(ids: Numbering) -> Iterable[Row]:
    return [(tag,) for tag in origin.meta_graph.meta_info_def.tags] if (origin := _saved_model(ids)) else []


def guessed_meta_graph(ids: Numbering) -> Iterable[Row]:
    return [()] if (origin := _saved_model(ids)) and origin.is_guess else []


def hub_module(ids: Numbering) -> Iterable[Row]:
    folder = ids.module.surroundings.folder
    return [()] if folder and lexists(folder / "tfhub_module.pb") else []


def corrupt_asset(ids: Numbering) -> Iterable[Row]:
    if (origin := _saved_model(ids)) is None:
        return []
    from tfacts.formats.meta_graphs import asset_messages

    return [(index,) for index, each in enumerate(asset_messages(origin.meta_graph)) if each is None]


def written_by(ids: Numbering) -> Iterable[Row]:
    read = meta_graph_of(ids)
    return [(version,)] if read and (version := read.meta_info_def.tensorflow_version) else []


def saved_function(ids: Numbering) -> Iterable[Row]:
    read = meta_graph_of(ids)
    traces = dict.fromkeys(saved_functions(read.object_graph_def)) if read else {}
    return [(name, index, arguments) for index, (name, arguments) in enumerate(traces)]


TABLES = (meta_graph, meta_graph_tag, guessed_meta_graph, hub_module, corrupt_asset, written_by, saved_function)
