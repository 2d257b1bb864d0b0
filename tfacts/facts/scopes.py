"""Facts of the names of the nodes that make or use variables and tables."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.attributes import as_string
from tfacts.ir.labels import node_label
from tfacts.support.names import without_counters

# What TensorFlow calls an op on a table, or the scope around it, unless it is given a name.
_DEFAULT_NAME = re.compile(
    r"None|hash_table|key_value_init|text_file_init|string_to_index|index_to_string|(Stateful)?PartitionedCall|cond|while|map"
    r"|(Anonymous)?(Mutable)?(Dense)?HashTable(OfTensors)?(V2)?|(Lookup|Initialize)Table\w*"
)
_ADDED_SUFFIX = re.compile(r"_(Lookup|Size|Export|lookup_table_(find|insert|remove|export_values|import))$")


def _table_scope(name: str) -> list[str]:
    parts = name.split("/")
    while parts:
        stem = without_counters(parts[-1])
        if not _DEFAULT_NAME.fullmatch(stem) and not _ADDED_SUFFIX.search(stem):
            break
        parts.pop()
    return parts


def _scopes(ids: Numbering) -> dict[int, list[str]]:
    """A read of a variable is named after the op that needs it, as in `dense/MatMul/ReadVariableOp`."""
    tables, reads = ids.named(lambda name: "Table" in name), ids.named(lambda name: name.endswith(".ReadVariableOp"))
    scopes = {number: _table_scope(node_label(op, ids.module) or "") for op, number in tables}
    scopes |= {number: (node_label(op, ids.module) or "").split("/")[:-2] for op, number in reads}
    return {number: parts for number, parts in scopes.items() if parts and parts[-1]}


def name_scope(ids: Numbering) -> Iterable[Row]:
    """The order is by stem, since neither the counters nor the order of the functions is the same in each export."""
    scopes = {number: "/".join(parts) for number, parts in _scopes(ids).items()}
    ordered = sorted(set(scopes.values()), key=lambda scope: (without_counters(scope), len(scope), scope))
    order = {scope: place for place, scope in enumerate(ordered)}
    return [(number, scope, scope.rpartition("/")[2], order[scope]) for number, scope in scopes.items()]


def name_stem(ids: Numbering) -> Iterable[Row]:
    handles = ids.named(lambda name: name.endswith((".VarHandleOp", ".Variable", ".VariableV2")))
    texts = [
        as_string(op.shared_attributes.get("shared_name")) or node_label(op, ids.module) or "" for op, _ in handles
    ]
    texts += (text for parts in _scopes(ids).values() for text in ("/".join(parts), parts[-1]))
    return [(text, without_counters(text)) for text in dict.fromkeys(texts)]


TABLES = (name_scope, name_stem)
