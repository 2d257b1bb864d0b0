"""Facts of which nodes of a graph are written alike."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from tfacts.facts.graph_entries import feed
from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.core import Operation
from tfacts.support.graphs import post_order


def node_expression(ids: Numbering) -> Iterable[Row]:
    keys: dict[object, set[object]] = {}
    for _, key, value in feed(ids):
        keys.setdefault(value, set()).add(key)
    inputs = {
        op: [value.owner for value in op.operands if isinstance(value.owner, Operation)]
        for graph in ids.by_name.get("tfg.graph", ())
        for op in graph.body
    }
    expressions: dict[object, int] = {}
    numbers: dict[Hashable, int] = {}

    def spelling(op: Operation) -> Hashable:
        is_placeholder = op.name == "tfg.Placeholder" and len(op.results) == 2
        if not (op.operands or is_placeholder or op.name == "tfg.Const"):
            return op
        # An input that closes a cycle has no expression yet, and stands for itself.
        operands = tuple((expressions.get(value.owner, value.owner), value.index) for value in op.operands)
        fed_as = frozenset(keys.get(ids.values[op.results[0]], ())) if is_placeholder else None
        return op.name, len(op.results), frozenset({**op.attributes, "_mlir_name": ""}.items()), operands, fed_as

    seen: set[Operation] = set()
    for start in inputs:
        for op in post_order(inputs, start, seen):
            expressions[op] = numbers.setdefault(spelling(op), len(numbers))
    return [(ids.ops[op], expressions[op]) for op in inputs]


TABLES = (node_expression,)
