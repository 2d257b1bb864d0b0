"""V1 control flow: which values a constant condition makes dead, and what a `Merge` can therefore give."""

from __future__ import annotations

from collections.abc import Container, Sequence

from tfacts.inference.contexts import Context
from tfacts.inference.schedule import Schedule, Step
from tfacts.inference.tensors import SCALAR, UNKNOWN, Tensor, join_all
from tfacts.ir.core import Operation, Value


def mark_dead(context: Context, step: Step, operands: Sequence[Tensor], fed: Container[Value]) -> None:
    op, kind, _, results = step
    dead = context.dead
    if "merge" in kind.traits:
        is_dead = all(value in dead or _is_not_yet_carried(context, value) for value in step.operands)
    else:
        users = op.walk() if op.name == "tf_executor.island" else (op,)
        is_dead = kind.type != "ControlTrigger" and any(not dead.isdisjoint(each.operands) for each in users)
    defined: list[Operation | Value] = [op, *(value for value in (*op.results, *results) if value not in fed)]
    if is_dead:
        dead.update(defined)
        return
    dead.difference_update(defined)
    if "switch" in kind.traits and len(operands) == 2 and isinstance(port := operands[1].splat, int):
        taken = port if 0 <= port < len(results) else len(results) - 1
        dead.update(value for index, value in enumerate(results) if index != taken and value not in fed)


def merge(context: Context, step: Step) -> list[Tensor]:
    arrived = [value for value in step.operands if not _is_not_yet_carried(context, value)]
    live = [value for value in arrived if value not in context.dead]
    return [join_all(context.tensors.get(value, UNKNOWN) for value in live or arrived), SCALAR]


def carried(context: Context, schedule: Schedule) -> list[tuple[Tensor | None, bool]]:
    return [(context.tensors.get(value), value in context.dead) for value in schedule.back_edges]


def _is_not_yet_carried(context: Context, value: Value) -> bool:
    return value not in context.tensors and "NextIteration" in getattr(value.owner, "name", "")
