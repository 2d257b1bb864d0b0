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
    ops = ids.op_list
    for first, attributes, numbers in ids.alike:
        for name, text in attributes.items() if first.name.startswith("tfg.") and first.name != "tfg.func" else ():
            if text.startswith(("#tf_type.func<", "[#tf_type.func<")):
                named = ((number, path) for path in symbol_paths(text) for number in numbers)
                yield from ((each, name, path[0]) for each, path in named if not ids.symbols.resolve(ops[each], path))


def stated_version(ids: Numbering) -> Iterable[Row]:
    for op, number in ids.by_name.get("tfg.graph", {}).items():
        yield from (
            (number, field, version) for field, version in stated_versions(op) if abs(version) <= LARGEST_NUMBER
        )


TABLES = (defect, lossy_defect, missing_function, stated_version)
