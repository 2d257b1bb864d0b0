"""Facts of the nodes and edges of the executor graphs that have V1 control flow."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.facts.numbering import Numbering, Row, shared
from tfacts.ir.core import Operation, Value
from tfacts.ir.structure import wrapped_op
from tfacts.ir.types import CONTROLS, EXECUTOR_TOKEN

_PLAIN = ("tf_executor.graph", "tf_executor.island", "tf_executor.fetch", "tf_executor.yield")
_CONTROL_PORT, _NEXT_ENTER_PORT = -1, -2


def _outer_values(node: Operation) -> list[Value]:
    """The distinct values that the node takes from outside, but for the token of a back edge."""
    ops = dict.fromkeys(node.walk())
    used = dict.fromkeys(value for op in ops for value in op.operands if value.type != EXECUTOR_TOKEN)
    return [each for each in used if (each.owner if isinstance(each.owner, Operation) else each.owner.owner) not in ops]


@shared
def _nodes(ids: Numbering) -> dict[Operation, list[Value]]:
    steering = ids.named(lambda name: name.startswith("tf_executor.") and name not in _PLAIN)
    bodies = dict.fromkeys(op.block for op, _ in steering)
    return {node: _outer_values(node) for body in bodies if body for node in body}


def v1_node(ids: Numbering) -> Iterable[Row]:
    return [(ids.ops[node], ids.ops[graph]) for node in _nodes(ids) if (graph := node.parent)]


def v1_input(ids: Numbering) -> Iterable[Row]:
    next_enters: dict[object, Operation] = {}
    for node, values in reversed(_nodes(ids).items()):
        inputs = [
            (value.owner, _CONTROL_PORT if value.type in CONTROLS else value.index)
            for value in values
            if isinstance(value.owner, Operation) and value.owner.block is node.block
        ]
        if node.name == "tf_executor.Enter":
            frame = node.block, node.attributes["frame_name"]
            if frame in next_enters:
                inputs.append((next_enters[frame], _NEXT_ENTER_PORT))
            next_enters[frame] = node
        yield from ((ids.ops[node], slot, ids.ops[earlier], port) for slot, (earlier, port) in enumerate(inputs))


def v1_use(ids: Numbering) -> Iterable[Row]:
    return [
        (ids.ops[node], ids.values[value])
        for node, values in _nodes(ids).items()
        for value in values
        if value.type not in CONTROLS
    ]


def v1_wraps(ids: Numbering) -> Iterable[Row]:
    islands = (node for node in _nodes(ids) if node.name == "tf_executor.island")
    return [(ids.ops[island], ids.ops[op]) for island in islands if (op := wrapped_op(island))]


TABLES = (v1_node, v1_input, v1_use, v1_wraps)
