"""Recognises, in few steps, an island that has no fault of its own. A graph has one for each node."""

from __future__ import annotations

from tfacts.ir.core import Operation
from tfacts.ir.types import CONTROLS, EXECUTOR_CONTROL


def sound_yield(island: Operation) -> Operation | None:
    """Its yield, if the two surely pass the checks of shapes and signatures."""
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
