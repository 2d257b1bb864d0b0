"""Facts of how large the functions of a graph are."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.facts.numbering import Numbering, Row, clamped
from tfacts.ir.core import Operation
from tfacts.support.graphs import post_order


def unfolded_size(ids: Numbering) -> Iterable[Row]:
    callees: dict[Operation, list[Operation]] = {function: [] for function in ids.by_name.get("tfg.func", ())}
    for op, call in ids.calls:
        if call.role == "call" and op.parent in callees and call.callee in callees:
            callees[op.parent].append(call.callee)
    sizes: dict[Operation, int] = {}
    seen: set[Operation] = set()
    for start in callees:
        for function in post_order(callees, start, seen):
            own = sum(1 for _ in function.walk())
            sizes[function] = clamped(own + sum(sizes.get(callee, 0) for callee in callees[function]))
    return [(ids.ops[function], size) for function, size in sizes.items()]


TABLES = (unfolded_size,)
