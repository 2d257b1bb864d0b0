"""Where operands go without a function in between: into regions, out of them, and along branches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tfacts.ir.attributes import as_integer, as_sizes
from tfacts.ir.core import Block, Operation, Value
from tfacts.ir.structure import FUNCTIONS, TERMINATORS, data_operands, data_results, kind_of, without_controls

_YIELDS_RESULTS = (
    "tf.CaseRegion",
    "tf.IfRegion",
    "tf_device.cluster",
    "tf_device.launch",
    "tf_executor.graph",
    "tf_executor.island",
)
_SOURCES = {"tf.ForRegion", "tf.WhileRegion", "tf_device.replicate", "tf_executor.NextIteration.Sink", "tfg.get_result"}


class Transfer(NamedTuple):
    """The operands at `indices` become `targets`, in order. In a valid module there are as many of each."""

    indices: Sequence[int]
    targets: Sequence[Value]
    description: str  # of the targets, for messages


@cache
def may_transfer(name: str) -> bool:
    return name in TERMINATORS or kind_of(name) in _SOURCES


def transfers(op: Operation) -> Iterator[Transfer]:
    kind, indices = kind_of(op.name), range(len(data_operands(op)))
    if op.successors:
        for block, passed in successor_operands(op):
            yield Transfer(passed, block.arguments, "argument(s) of the block that it branches to")
    elif op.name in TERMINATORS and (parent := op.parent):
        if parent.name not in FUNCTIONS:
            yield from _from_terminator(op, parent, indices)
    elif kind in ("tf.WhileRegion", "tf.ForRegion"):
        yield from _to_loop_state(op, indices[3:] if kind == "tf.ForRegion" else indices)
    elif kind == "tf_device.replicate":
        for argument, (passed, _) in zip(op.body.arguments, replicated_operands(op), strict=True):
            yield Transfer(passed, [argument] * len(passed), "argument(s) of its region")
    elif kind == "tf_executor.NextIteration.Sink" and isinstance(source := op.operands[0].owner, Operation):
        yield Transfer([1], source.results[:1], "result(s) of its source")
    elif kind == "tfg.get_result":
        yield Transfer([0], op.results, "result(s)")


def _from_terminator(op: Operation, parent: Operation, indices: range) -> Iterator[Transfer]:
    kind, results, description = kind_of(parent.name), data_results(parent), f"result(s) of '{parent.name}'"
    if kind in _YIELDS_RESULTS:
        yield Transfer(indices, results, description)
    elif kind == "tf.WhileRegion" and op.block is parent.body:
        if len(indices) > 1:  # a condition may pass new values on
            yield from _to_loop_state(parent, indices[1:])
    elif kind in ("tf.WhileRegion", "tf.ForRegion"):
        yield from _to_loop_state(parent, indices)
    elif kind == "tf_device.replicate":
        replicas = min(as_integer(parent.attributes["n"]) or 0, len(results) + 1)
        yield Transfer([index for index in indices for _ in range(replicas)], results, description)
    elif kind == "tf_device.parallel_execute":
        blocks = [region[0] for region in parent.regions]
        start = sum(len(block.last.operands) for block in blocks[: blocks.index(op.block or blocks[0])] if block.last)
        yield Transfer(indices, results[start : None if op.block is blocks[-1] else start + len(indices)], description)


def _to_loop_state(loop: Operation, indices: range) -> Iterator[Transfer]:
    counters = 1 if kind_of(loop.name) == "tf.ForRegion" else 0
    yield Transfer(indices, data_results(loop), f"result(s) of '{loop.name}'")
    for number, region in enumerate(loop.regions):
        arguments = without_controls(region[0].arguments)[counters:]
        yield Transfer(indices, arguments, f"argument(s) of region #{number} of '{loop.name}'")


def operand_segments(op: Operation) -> list[int]:
    return as_sizes(op.attributes["operandSegmentSizes"]) or []


def successor_operands(op: Operation) -> list[tuple[Block, range]]:
    """Each target of `cf.br` or `cf.cond_br`, with the operands that it gets."""
    if op.name == "cf.br":
        return [(op.successors[0], range(len(op.operands)))]
    if op.name != "cf.cond_br":
        return []
    _, first, _ = operand_segments(op)
    return [(op.successors[0], range(1, 1 + first)), (op.successors[1], range(1 + first, len(op.operands)))]


def replicated_operands(op: Operation) -> list[tuple[range, bool]]:
    """For each argument of `tf_device.replicate`, its operands and whether it is one value packed for all replicas."""
    replicas = as_integer(op.attributes["n"]) or 1
    replicated, packed = operand_segments(op)
    groups = [(range(start, start + replicas), False) for start in range(0, replicated, replicas)]
    return groups + [(range(index, index + 1), True) for index in range(replicated, replicated + packed)]
