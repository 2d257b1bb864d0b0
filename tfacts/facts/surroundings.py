"""Facts of what a SavedModel has beside its graph."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.attributes import as_dictionary, as_string
from tfacts.ir.graph_nodes import LOCAL_VARIABLE


def object_graph_variable(ids: Numbering) -> Iterable[Row]:
    return [(name,) for name in ids.module.surroundings.object_graph_variables]


def mention(ids: Numbering) -> Iterable[Row]:
    root = ids.module.root
    names, functions = ids.symbols.graph_names(root), ids.symbols.table(root)
    for holder, role, name, variable in ids.module.surroundings.mentions():
        if not variable and (op := functions.get(name) if role == "function" else names.node(name)):
            yield ids.ops[op], holder, role


def variable_part(ids: Numbering) -> Iterable[Row]:
    names = ids.symbols.graph_names(ids.module.root)
    for collection, part, name, variable in ids.module.surroundings.mentions():
        if (owner := names.node(variable)) and (op := names.node(name)):
            yield collection, ids.ops[owner], part, ids.ops[op]
    for added, number in ids.by_name.get("tfg.VarHandleOp", {}).items():
        for part, text in as_dictionary(added.attributes.get(LOCAL_VARIABLE)).items():
            if op := names.node(as_string(text) or ""):
                yield "local_variables", number, part, ids.ops[op]


TABLES = (object_graph_variable, mention, variable_part)
