"""The verifier's fast path for islands, of which a graph has one for each node."""

from __future__ import annotations

from tfacts.ir.core import Operation
from tfacts.ir.types import CONTROLS, EXECUTOR_CONTROL


def yield_if_valid(island: Operation) -> Operation | None:
    """The island's yield if both are certain to pass the shape and signature checks, or else None."""
    regions, results, parent = island.regions, island.results, island.parent
    if len(regions) != 1 or len(regions[0]) != 1 or island.successors or not parent:
        return None
    body = regions[0][0]
    last = body.last
    if parent.name != "tf_executor.graph" or body.arguments or last is None or last.name != "tf_executor.yield":
        return None
    if last.results or last.regions or last.successors:
        return None
    if len(results) != len(last.operands) + 1 or results[-1].type != EXECUTOR_CONTROL:
        return None
    for index, value in enumerate(last.operands):
        if value.type != results[index].type or value.type in CONTROLS:
            return None
    for value in island.operands:
        if value.type != EXECUTOR_CONTROL:
            return None
    return last
