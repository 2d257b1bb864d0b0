"""The order in which the ops of a block are examined."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tfacts.inference.transfers import Transfer, transfer_functions
from tfacts.ir.core import Block, Operation, Value
from tfacts.ir.structure import kind_of, without_controls
from tfacts.ir.types import CONTROLS
from tfacts.ops.table import traits


class Kind(NamedTuple):
    """What is the same for all the ops of one name."""

    type: str  # such as `Conv2D`; an op of another dialect keeps its whole name
    traits: Container[str]
    transfer: Transfer | None
    is_node: bool  # of `tfg`


class Step(NamedTuple):
    op: Operation
    kind: Kind
    operands: Sequence[Value]  # without control values, as are the results
    results: Sequence[Value]


class Schedule(NamedTuple):
    steps: Sequence[Step]
    back_edges: Sequence[Value]  # the values that V1 loops carry to their next iteration
    has_switch: bool
    cost: int


@cache
def _kind(name: str) -> Kind:
    kind = kind_of(name)
    type = kind.removeprefix("tf.")
    return Kind(
        type,
        frozenset(traits().get(kind, ())),
        transfer_functions().get(type),
        name.startswith("tfg.") and kind != name,
    )


def cost_of(ops: Iterable[Operation]) -> int:
    """The work of examining each op once."""
    return sum(1 + len(op.operands) + len(op.results) for op in ops)


def block_schedule(block: Block) -> Schedule:
    is_unordered = block.owner is not None and block.owner.name.startswith("tfg.")
    return graph_schedule(block, block, ()) if is_unordered else _schedule(block)


def graph_schedule(block: Block, wanted: Iterable[Operation], fed: Container[Value]) -> Schedule:
    return _schedule(_in_order(block, wanted, fed))


def _schedule(ops: Iterable[Operation]) -> Schedule:
    steps: list[Step] = []
    back_edges: list[Value] = []
    has_switch, cost = False, 0
    for op in ops:
        kind, operands, results = _kind(op.name), op.operands, op.results
        if op.name == "tf_executor.NextIteration.Source":
            continue
        cost += 1 + len(operands) + len(results)
        if kind.is_node:  # Its control values come last.
            operands = without_controls(operands) if operands and operands[-1].type in CONTROLS else operands
            results = results[:-1]
        else:
            operands, results = without_controls(operands), without_controls(results)
        if "next-iteration" in kind.traits:
            if op.name == "tf_executor.NextIteration.Sink" and isinstance(source := operands[0].owner, Operation):
                operands, results = operands[1:], [source.results[0]]
            back_edges += results
        has_switch = has_switch or "switch" in kind.traits
        steps.append(tuple.__new__(Step, (op, kind, operands, results)))  # This is twice as fast as the constructor.
    return Schedule(steps, back_edges, has_switch, cost)


def _in_order(block: Block, wanted: Iterable[Operation], fed: Container[Value]) -> Iterator[Operation]:
    """The wanted ops and all that they need, each after its inputs. A back edge, or any other cycle, is cut."""
    seen: set[Operation] = set()
    starts = list(wanted)
    for start in starts:
        if start in seen:
            continue
        seen.add(start)
        path = [(start, iter(start.operands))]
        while path:
            for value in path[-1][1]:
                earlier = value.owner
                if earlier in seen or value in fed or not isinstance(earlier, Operation) or earlier.block is not block:
                    continue
                if "next-iteration" in _kind(earlier.name).traits:
                    starts.append(earlier)
                    continue
                seen.add(earlier)
                path.append((earlier, iter(earlier.operands)))
                break
            else:
                yield path.pop()[0]
