"""Inlines the calls of a `tfg` graph and of its functions.

The control inputs of a call become one control, `start`, which the copied nodes wait for. Whatever waited for the call
waits for a NoOp, `done`, which follows `start` and the function's control outputs.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_array, format_array, quote
from tfacts.ir.core import Attributes, Block, Operation, Value, build, types_of
from tfacts.ir.graph_nodes import NodeNamer, build_identity, build_node, colocation_with, control_of, name_of, op_type
from tfacts.ir.structure import control_operands, data_operands, data_results
from tfacts.ir.types import CONTROLS
from tfacts.rewriter.edits import insert_before
from tfacts.rewriter.node_edits import erase_nodes, namer_for
from tfacts.rewriter.specialization import MOST_COPIED_OPS
from tfacts.support.diagnostics import RewriteRefused


class _Body(NamedTuple):
    """A function as it was before the first edit."""

    arguments: Sequence[Value]
    nodes: list[tuple[Operation, Sequence[Value]]]  # each with its operands
    returned: Sequence[Value]


class _Scope(NamedTuple):
    """A graph or function that calls are inlined into."""

    namer: NodeNamer
    constants: dict[Operation, Operation]  # All copies of a function share its constants.
    spent: list[Operation]  # the calls whose names no node has taken over


class GraphInlining:
    """Reads the relations when it is constructed. What they say of a call also holds for its copies."""

    def __init__(self, analysis: Analysis, calls: list[Operation]) -> None:
        self._callees: dict[Operation, Operation] = dict(analysis["inlinable"])
        self._bodies = {function: _body_of(function) for function in dict.fromkeys(self._callees.values())}
        self._keeps_device = set(analysis.members("keeps_device"))
        self._waits = set(analysis.members("waits_for_call"))
        self._sequenced = {op for op, _ in analysis["sequenced"]}
        self._named = set(analysis.members("named_node"))
        self._pending = [(call, call) for call in reversed(calls)]  # each with the call that it is a copy of
        self._scopes: dict[Block, _Scope] = {}

    def apply(self) -> None:
        copied = 0
        while self._pending:
            call, original = self._pending.pop()
            body = self._bodies[self._callees[original]]
            if (copied := copied + len(body.nodes)) > MOST_COPIED_OPS:
                raise RewriteRefused(call.location, f"inlining would copy more than {MOST_COPIED_OPS:,} ops")
            start = self._start(call)
            self._finish(call, original, self._copy(body, call, start), start)
        for block, scope in self._scopes.items():
            erase_nodes(block, scope.spent)

    def _scope(self, call: Operation) -> _Scope:
        assert call.block is not None
        if call.block not in self._scopes:
            self._scopes[call.block] = _Scope(namer_for(call.block), {}, [])
        return self._scopes[call.block]

    def _start(self, call: Operation) -> list[Value]:
        """At most one control."""
        controls = control_operands(call)
        return controls if len(controls) < 2 else [self._no_op(call, self._new_name(call, "start"), controls)]

    def _copy(self, body: _Body, call: Operation, start: list[Value]) -> list[Value]:
        """Put the nodes in front of the call, and give what the function returns."""
        given = data_operands(call)
        values = dict(zip(body.arguments[::2], given, strict=True))
        copies = {op: self._copy_node(op, operands, call) for op, operands in body.nodes}
        for op, copy in copies.items():
            values.update(zip(op.results, copy.results, strict=True))

        def mapped(value: Value) -> Value:
            if value not in values:  # It is the control of an argument.
                values[value] = control_of(self._identity(call, "input", given[value.index // 2], start))
            return values[value]

        places = {colocation_with(op): colocation_with(copy) for op, copy in copies.items()}
        for op, operands in body.nodes:
            copy, inputs = copies[op], [*map(mapped, operands)]
            controls = [value for value in inputs if value.type in CONTROLS] + (start if op in self._waits else [])
            data = (value for value in inputs if value.type not in CONTROLS)
            copy.set_operands([*copy.operands, *data, *dict.fromkeys(controls)])
            if "_class" in copy.attributes:
                kept = [places[each] for each in as_array(op.attributes["_class"]) if each in places]
                copy.set_attributes({"_class": format_array(kept) if kept else None})
        self._pending += ((copies[op], op) for op, _ in reversed(body.nodes) if op in self._callees)
        return [*map(mapped, body.returned)]

    def _copy_node(self, op: Operation, operands: Sequence[Value], call: Operation) -> Operation:
        """The copy lacks the operands."""
        if op.name != "tfg.Const":
            return self._add_copy(op, call)
        constants = self._scope(call).constants
        if op not in constants:
            constants[op] = self._add_copy(op, call)
            constants[op].set_attributes({"_class": None})
        return self._identity(call, "constant", constants[op].results[0], ()) if operands else constants[op]

    def _add_copy(self, op: Operation, call: Operation) -> Operation:
        name = self._scope(call).namer.new_name(name_of(op).lstrip("_") or op_type(op))
        device = {} if op in self._keeps_device else _device(call)
        attributes = {**op.attributes, **device, "_mlir_name": quote(name)}
        copy = build(op.name, op.location, (), types_of(op.results), attributes)
        insert_before(call, copy)
        return copy

    def _finish(self, call: Operation, original: Operation, returned: list[Value], start: list[Value]) -> None:
        outputs = [value for value in returned if value.type not in CONTROLS]
        controls = [*returned[len(outputs) :], *start]
        is_named, name = call in self._named, name_of(call)
        is_sequenced = original in self._sequenced
        if has_done := is_sequenced or bool(control_of(call).uses) or (is_named and not outputs):
            controls = [self._no_op(call, self._new_name(call, "done") if is_named and outputs else name, controls)]
            control_of(call).forward_to(controls[0])
        if is_named and outputs:
            shapes = {key: text for key, text in call.attributes.items() if key == "_output_shapes"}
            insert_before(call, build_identity(name, call.location, outputs, controls, {**shapes, **_device(call)}))
        earlier = controls if is_sequenced else start
        for result, output in zip(data_results(call), outputs, strict=True):
            if result.uses:
                result.forward_to(self._identity(call, "output", output, earlier).results[0] if earlier else output)
        if is_named or has_done:
            call.erase()
        else:
            call.set_operands(())
            self._scope(call).spent.append(call)

    def _new_name(self, call: Operation, role: str) -> str:
        return self._scope(call).namer.new_name(f"{name_of(call) or op_type(call)}/{role}")

    def _identity(self, call: Operation, role: str, value: Value, controls: Sequence[Value]) -> Operation:
        node = build_identity(self._new_name(call, role), call.location, [value], controls, _device(call))
        insert_before(call, node)
        return node

    def _no_op(self, call: Operation, name: str, controls: Sequence[Value]) -> Value:
        node = build_node("NoOp", name, call.location, dict.fromkeys(controls), (), _device(call))
        insert_before(call, node)
        return control_of(node)


def _body_of(function: Operation) -> _Body:
    *nodes, (_, returned) = ((op, tuple(op.operands)) for op in function.body)
    return _Body(function.body.arguments, [*nodes], returned)


def _device(call: Operation) -> Attributes:
    return {name: text for name, text in call.attributes.items() if name == "_mlir_device"}
