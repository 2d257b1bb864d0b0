"""Facts of what a SavedModel has beside its graph."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.facts.numbering import Numbering, Row
from tfacts.facts.objects import meta_graph_of
from tfacts.ir.attributes import as_dictionary, as_string
from tfacts.ir.graph_nodes import GLOBAL_VARIABLE, VARIABLE_COLLECTIONS
from tfacts.ir.serving import is_for_serving
from tfacts.ir.surroundings import Mention

_VARIABLES = ("tfg.VarHandleOp", "tfg.Variable", "tfg.VariableV2")


def object_graph_variable(ids: Numbering) -> Iterable[Row]:
    return [] if is_for_serving(ids.module) else [(name,) for name in ids.module.surroundings.object_graph_variables]


def for_serving(ids: Numbering) -> Iterable[Row]:
    return [()] if is_for_serving(ids.module) else []


def _mentions(ids: Numbering) -> Iterable[Mention]:
    if not is_for_serving(ids.module):
        return ids.module.surroundings.mentions()
    from tfacts.formats.collections import mentions

    meta_graph = meta_graph_of(ids)
    return mentions(meta_graph, meta_graph.graph_def) if meta_graph else ()


def mention(ids: Numbering) -> Iterable[Row]:
    root = ids.module.root
    names, functions = ids.symbols.graph_names(root), ids.symbols.table(root)
    for holder, role, name, variable in _mentions(ids):
        if not variable and (op := functions.get(name) if role == "function" else names.node(name)):
            yield ids.ops[op], holder, role


def variable_part(ids: Numbering) -> Iterable[Row]:
    names = ids.symbols.graph_names(ids.module.root)
    for collection, part, name, variable in _mentions(ids):
        if (owner := names.node(variable)) and GLOBAL_VARIABLE not in owner.attributes and (op := names.node(name)):
            yield collection, ids.ops[owner], part, ids.ops[op]
    for attribute, collection in VARIABLE_COLLECTIONS.items():
        for owner, number in ids.named(_VARIABLES.__contains__) if ids.holding(attribute) else ():
            for part, text in as_dictionary(owner.attributes.get(attribute)).items():
                if op := names.node(as_string(text) or ""):
                    yield collection, number, part, ids.ops[op]


TABLES = (object_graph_variable, for_serving, mention, variable_part)
