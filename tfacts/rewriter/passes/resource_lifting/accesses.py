"""Builds the reads and assigns around a lifted op, and finds them again for the decisions that name that op."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Attributes, Operation, Value, build
from tfacts.rewriter.edits import insert_after, insert_before
from tfacts.rewriter.passes.resource_lifting.values import ASSIGN, READ, accessed_value, substitute


class Accesses:
    """Reads the relations when it is constructed."""

    def __init__(self, analysis: Analysis) -> None:
        self.exact_users = set(analysis.members("exact_user_name"))
        self.reshaped = set(analysis["may_reshape_variable"])
        self._forwarded = analysis.grouped("forwarded_read")
        self._overwritten = analysis.grouped("overwritten_assign")
        self._reads: dict[tuple[Operation, Value], list[Operation]] = {}
        self._assigns: dict[tuple[Operation, Value], Operation] = {}
        self._ages: dict[Operation, int] = {}
        self._aged: set[Value] = set()
        self._clock = count(1)

    def read_before(self, op: Operation, handle: Value, type: str, attributes: Attributes | None = None) -> Value:
        read = build(READ, op.location, [handle], [type], attributes)
        insert_before(op, read)
        self._reads.setdefault((op, handle), []).append(read)
        self._ages[read] = next(self._clock)
        return read.results[0]

    def assign_after(
        self, op: Operation, anchor: Operation, handle: Value, value: Value, attributes: Attributes | None = None
    ) -> Operation:
        assign = self._assigns[op, handle] = build(ASSIGN, op.location, [handle, value], (), attributes)
        insert_after(anchor, assign)
        self._ages[assign] = next(self._clock)
        return assign

    def forward_handle(self, old: Value, new: Value) -> None:
        self._ages.update((user, next(self._clock)) for user, _ in old.uses)
        old.forward_to(new)

    def in_use_order(self, handle: Value, accesses: Iterable[Operation]) -> list[Operation]:
        """The uses of a handle are listed only once, since many region ops may each have a few of them."""
        if handle not in self._aged:
            self._aged.add(handle)
            for position, (user, _) in enumerate(handle.uses):
                self._ages.setdefault(user, -position)
        return sorted(accesses, key=self._ages.__getitem__, reverse=True)

    def propagate(self, owner: Operation) -> None:
        """Forward assigned values to reads in each block of `owner`, and erase the assigns that are overwritten."""
        ops = [op for region in owner.regions for block in region for op in block]
        for op in ops:
            for handle, writer in self._forwarded.get(op, ()):
                for read in self._reads.get((op, handle), [op]):
                    self._forward(read, self._assigns.get((writer, handle), writer))
        for op in ops:
            for handle, _ in self._overwritten.get(op, ()):
                self._assigns.get((op, handle), op).erase()

    def _forward(self, read: Operation, assign: Operation) -> None:
        value, type = accessed_value(assign), accessed_value(read).type
        if value.type != type:
            cast = build("tf.Cast", assign.location, [value], [type], {"Truncate": "false"})
            insert_after(assign, cast)
            value = cast.results[0]
        substitute(accessed_value(read), value, self.exact_users)
