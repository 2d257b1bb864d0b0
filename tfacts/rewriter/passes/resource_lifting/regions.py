"""Moves reads and assigns out of the regions of a cluster, a branch or a loop."""

from __future__ import annotations

from collections.abc import Container, Sequence

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation, Value
from tfacts.rewriter.passes.resource_lifting.accesses import Accesses
from tfacts.rewriter.passes.resource_lifting.values import (
    ASSIGN,
    READ,
    accessed_value,
    add_operands,
    add_result,
    most_specific,
    open_type,
    substitute,
    subtype,
    terminator,
)


class RegionLifting:
    """Reads the relations when it is constructed."""

    def __init__(self, analysis: Analysis, accesses: Accesses) -> None:
        self._accesses = accesses
        self._captures = {op: {handle for (handle,) in rows} for op, rows in analysis.grouped("lifted_capture").items()}
        self._loads = set(analysis["reads_handle"])
        self._stores = set(analysis["assigns_handle"])

    def lift(self, op: Operation) -> None:
        if op not in self._captures:
            return
        found = _accesses_of(op, self._captures[op])
        inside = {handle: self._accesses.in_use_order(handle, each) for handle, each in found.items()}
        before = {
            handle: self._read(op, handle, each) for handle, each in inside.items() if (op, handle) in self._loads
        }
        written = [handle for handle in inside if (op, handle) in self._stores]
        is_loop = op.name == "tf.WhileRegion"
        for number, (block,) in enumerate(op.regions):
            carried = {handle: block.add_argument(before[handle].type) for handle in written if is_loop}
            assigned: dict[Value, Value] = {}
            for access in block:
                if access.name in (READ, ASSIGN) and (handle := access.operands[0]) in inside:
                    if access.name == READ:
                        value = carried.get(handle) or before[handle]
                        substitute(accessed_value(access), value, self._accesses.exact_users)
                    else:
                        assigned[handle] = accessed_value(access)
                        access.erase()
            exit = terminator(op, number)
            if not is_loop or number == 1:
                add_operands(exit, [assigned.get(handle) or before[handle] for handle in written])
            elif len(exit.operands) > 1:  # a condition that forwards its arguments
                add_operands(exit, carried.values())
        if is_loop:
            add_operands(op, [before[handle] for handle in written])
        self._assign_results(op, {handle: inside[handle] for handle in written})

    def _read(self, op: Operation, handle: Value, inside: Sequence[Operation]) -> Value:
        first = next((access for access in inside if access.name == READ), None)
        types = [accessed_value(access).type for access in inside if access is first or access.name == ASSIGN]
        if (op, handle) in self._accesses.reshaped:
            type = open_type(handle, types[0])
        else:
            stated = [subtype(handle), first and accessed_value(first).type, *types]
            type = most_specific(each for each in stated if each)
        attributes = {name: text for name, text in first.attributes.items() if name != "device"} if first else {}
        return self._accesses.read_before(op, handle, type, attributes)

    def _assign_results(self, op: Operation, written: dict[Value, list[Operation]]) -> None:
        yielded = terminator(op, int(op.name == "tf.WhileRegion")).operands
        anchor = op
        for (handle, inside), value in zip(written.items(), yielded[len(yielded) - len(written) :], strict=True):
            last = next(access for access in reversed(inside) if access.name == ASSIGN)
            attributes = {name: text for name, text in last.attributes.items() if name != "device"}
            type = open_type(handle, value.type) if (op, handle) in self._accesses.reshaped else value.type
            result = add_result(op, type)
            anchor = self._accesses.assign_after(op, anchor, handle, result, {"validate_shape": "false", **attributes})


def _accesses_of(op: Operation, handles: Container[Value]) -> dict[Value, list[Operation]]:
    """The reads and assigns directly in the op's regions, with the handles in the order of their first use."""
    found: dict[Value, list[Operation]] = {}
    for (block,) in op.regions:
        for access in block:
            if access.name in (READ, ASSIGN) and access.operands[0] in handles:
                found.setdefault(access.operands[0], []).append(access)
    return found
