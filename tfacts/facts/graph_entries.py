"""Facts of how a graph is entered: its signatures, its restore and init ops, and its assets."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.facts.numbering import Numbering, Row, shared
from tfacts.ir.entry_points import ASSET, ENTRY_POINT, Asset, EntryPoint, GraphNames, described_by


@shared
def entries_of(ids: Numbering) -> list[tuple[int, EntryPoint, GraphNames]]:
    """The entry points that stand beside a graph."""
    found = ((op, number, ids.symbols.graph_names(op)) for op, number in ids.by_name.get(ENTRY_POINT, {}).items())
    return [(number, ids.symbols.entry_point(op), names) for op, number, names in found if names.graph]


def graph_entry(ids: Numbering) -> Iterable[Row]:
    return [
        (number, ids.ops[names.graph], entry.name, entry.role)
        for number, entry, names in entries_of(ids)
        if names.graph
    ]


def feed(ids: Numbering) -> Iterable[Row]:
    for number, entry, names in entries_of(ids):
        yield from (
            (number, key, ids.values[value]) for key, name in entry.feeds.items() if (value := names.tensor(name))
        )


def fetch(ids: Numbering) -> Iterable[Row]:
    for number, entry, names in entries_of(ids):
        yield from (
            (number, key, ids.values[value]) for key, name in entry.fetches.items() if (value := names.tensor(name))
        )


def target(ids: Numbering) -> Iterable[Row]:
    for number, entry, names in entries_of(ids):
        yield from ((number, ids.ops[node]) for name in entry.targets if (node := names.node(name)))


def asset(ids: Numbering) -> Iterable[Row]:
    for op in ids.by_name.get(ASSET, ()):
        tensor, filename, _ = Asset.of(op)
        if value := ids.symbols.graph_names(op).tensor(tensor):
            yield ids.values[value], filename


def asset_declaration(ids: Numbering) -> Iterable[Row]:
    return [(number, *Asset.of(op)[:2]) for op, number in ids.by_name.get(ASSET, {}).items()]


def entry_name(ids: Numbering) -> Iterable[Row]:
    for number, entry, _ in entries_of(ids):
        yield from ((number, "input", key, name) for key, name in entry.feeds.items())
        yield from ((number, "output", key, name) for key, name in entry.fetches.items())
        yield from ((number, "target", str(index), name) for index, name in enumerate(entry.targets))


def missing_name(ids: Numbering) -> Iterable[Row]:
    for op, number in ids.named((ENTRY_POINT, ASSET).__contains__):
        if "missing" in op.attributes and (names := ids.symbols.graph_names(op)).graph:
            yield from ((number, name, "output" if names.node(name) else "node") for name in described_by(op).missing)


def init_holder(ids: Numbering) -> Iterable[Row]:
    return [(number, entry.holder) for number, entry, _ in entries_of(ids) if entry.holder is not None]


def wrong_init_key(ids: Numbering) -> Iterable[Row]:
    return [(number, key) for number, entry, _ in entries_of(ids) for key in entry.wrong_keys]


TABLES = (
    graph_entry,
    feed,
    fetch,
    target,
    asset,
    asset_declaration,
    entry_name,
    missing_name,
    init_holder,
    wrong_init_key,
)
