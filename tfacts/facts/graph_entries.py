"""Facts of how a graph is entered: its signatures, its restore and init ops, and its assets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.entry_points import ASSET, ENTRY_POINT, Asset, EntryPoint, GraphNames


def _entries(ids: Numbering) -> Iterator[tuple[int, EntryPoint, GraphNames]]:
    for op, number in ids.by_name.get(ENTRY_POINT, {}).items():
        if (names := ids.symbols.graph_names(op)).graph:
            yield number, EntryPoint.of(op), names


def graph_entry(ids: Numbering) -> Iterable[Row]:
    return [
        (number, ids.ops[names.graph], entry.name, entry.role) for number, entry, names in _entries(ids) if names.graph
    ]


def feed(ids: Numbering) -> Iterable[Row]:
    for number, entry, names in _entries(ids):
        yield from (
            (number, key, ids.values[value]) for key, name in entry.feeds.items() if (value := names.tensor(name))
        )


def fetch(ids: Numbering) -> Iterable[Row]:
    for number, entry, names in _entries(ids):
        yield from (
            (number, key, ids.values[value]) for key, name in entry.fetches.items() if (value := names.tensor(name))
        )


def target(ids: Numbering) -> Iterable[Row]:
    for number, entry, names in _entries(ids):
        yield from ((number, ids.ops[node]) for name in entry.targets if (node := names.node(name)))


def asset(ids: Numbering) -> Iterable[Row]:
    for op in ids.by_name.get(ASSET, ()):
        tensor, filename = Asset.of(op)
        if value := ids.symbols.graph_names(op).tensor(tensor):
            yield ids.values[value], filename


TABLES = (graph_entry, feed, fetch, target, asset)
