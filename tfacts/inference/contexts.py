"""The results of inference. A function is examined once for each distinct list of arguments: that is a context."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tfacts.inference.node import Demand
from tfacts.inference.state import Store
from tfacts.inference.tensors import Tensor, join
from tfacts.ir.core import Block, Operation, Value


class Callee(NamedTuple):
    context: Context
    is_taken: bool = True  # A constant condition rules out a branch that is not taken.


@dataclass(eq=False)
class Context:
    """A symbol stands for one number during one run of the function, or one iteration of a loop in it."""

    function: Operation  # or a `tfg.graph`, of which only what its entry points need is examined
    tensors: dict[Value, Tensor] = field(default_factory=dict)
    ops: dict[Operation, None] = field(default_factory=dict)  # in the order examined, each after those in its regions
    callees: dict[Operation, list[Callee]] = field(default_factory=dict)
    conflicts: dict[Operation, str] = field(default_factory=dict)
    demands: dict[Operation, Sequence[Demand]] = field(default_factory=dict)
    # A constant condition keeps these from running, or from being computed.
    dead: set[Operation | Block | Value] = field(default_factory=set)
    entered_loops: set[Operation] = field(default_factory=set)  # Their bodies run at least once.
    # By a loop's result, or by the back edge of a V1 loop.
    after_one_iteration: dict[Value, Tensor] = field(default_factory=dict)
    returned: Sequence[Tensor] = ()
    is_vague: bool = False  # Inference gave up on its arguments.
    is_faulty: bool = False  # It has a conflict, or calls a context that is faulty.

    def calls(self, untaken: bool = False) -> Iterator[tuple[Operation, Context]]:
        for op, callees in self.callees.items():
            yield from ((op, each.context) for each in callees if untaken or (each.is_taken and op not in self.dead))


@dataclass(eq=False)
class Inference:
    # By the op of an entry point, a public function, or a graph without entry points. Signatures may share a context.
    roots: Mapping[Operation, Context]
    variables: Store

    @cached_property
    def contexts(self) -> dict[Context, int]:
        """Those that an entry point can run, each with its number."""
        return {context: number for number, context in enumerate(self.reached(untaken=False))}

    @cached_property
    def tensors(self) -> dict[Value, Tensor]:
        """What holds of each value in every context, in those of untaken branches too."""
        joined: dict[Value, Tensor] = {}
        for context in self.reached(untaken=True):
            shared = [value for value in context.tensors if value in joined]
            joined |= context.tensors | {value: join(context.tensors[value], joined[value]) for value in shared}
        return joined

    def reached(self, untaken: bool) -> Iterator[Context]:
        seen = dict.fromkeys(self.roots.values())
        pending = list(seen)
        for context in pending:
            yield context
            for _, callee in context.calls(untaken):
                if callee not in seen:
                    seen[callee] = None
                    pending.append(callee)
