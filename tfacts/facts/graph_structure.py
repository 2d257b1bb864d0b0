"""Facts of a graph's versions, and of what it names or holds that makes no sense."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row
from tfacts.formats.source import defects_in
from tfacts.ir.attributes import symbol_paths
from tfacts.ir.graph_nodes import stated_versions


def defect(ids: Numbering) -> Iterable[Row]:
    return [(ids.ops[op], *found) for op, found in defects_in(ids.module.root)]


def lossy_defect(ids: Numbering) -> Iterable[Row]:
    return sorted({(found.kind,) for _, found in defects_in(ids.module.root) if found.is_lossy})


def missing_function(ids: Numbering) -> Iterable[Row]:
    for op, number in ids.named(lambda name: name.startswith("tfg.") and name != "tfg.func"):
        for name, text in op.attributes.items():
            if text.startswith(("#tf_type.func<", "[#tf_type.func<")):
                yield from ((number, name, path[0]) for path in symbol_paths(text) if not ids.symbols.resolve(op, path))


def stated_version(ids: Numbering) -> Iterable[Row]:
    for op, number in ids.by_name.get("tfg.graph", {}).items():
        yield from (
            (number, field, version) for field, version in stated_versions(op) if abs(version) <= LARGEST_NUMBER
        )


TABLES = (defect, lossy_defect, missing_function, stated_version)
