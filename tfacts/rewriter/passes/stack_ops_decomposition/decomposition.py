"""Replaces stacks by variables, in a module where each function has one version."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.datalog.analysis import Analysis
from tfacts.ir.calls import calls
from tfacts.ir.core import Operation, Value, build
from tfacts.ir.symbols import Symbols
from tfacts.rewriter.edits import indices_by_op, insert_after
from tfacts.rewriter.passes.stack_ops_decomposition.buffers import COUNT_VARIABLE, BufferBuilder, variable_type
from tfacts.rewriter.specialization import change_signature


class Decomposition:
    """Reads the relations when it is constructed, and edits in `apply`."""

    def __init__(self, analysis: Analysis) -> None:
        handles = analysis["stack_handle"]
        self._roots: dict[Value, Value] = {value: root for value, _, root, _ in handles}
        self._buffers: dict[Value, str] = {value: buffer for value, _, _, buffer in handles}
        self._buffers |= {value: buffer for _, _, value, buffer in analysis["stack_gives_back"]}
        self._widened: list[Operation] = [function for function, _ in analysis["stack_widened"]]
        self._replaced: list[Operation] = analysis.members("stack_replaced")
        self._accessed: dict[Operation, Value] = {op: handle for op, _, handle in analysis["stack_access"]}
        self._passed = analysis.grouped("stack_passes_count")
        self._carried = indices_by_op(analysis["stack_carries_count"])
        self._returned = analysis.grouped("stack_returns_count")
        self._result_types: dict[Value, str] = dict(analysis["stack_result_type"])
        self._tied: dict[Value, int] = {value: position for value, position, _ in analysis["stack_output_is_input"]}
        self._exact_users: set[Operation] = set(analysis.members("stack_exact_user"))
        self._counts: dict[Value, Value] = {}
        self._symbols = Symbols()

    def apply(self) -> None:
        # Every count is made before any is used, because blocks need not be written in the order that they run.
        for function in self._widened:
            self._widen(function)
        for op in self._replaced:
            if op.name == "tf.StackV2":
                self._create(op)
        for loop, positions in self._carried.items():
            self._add_count_results(loop, sorted(positions))
        for op, stacks in self._passed.items():
            self._pass_counts(op, [self._counts[root] for _, root in stacks])
        for op, stacks in self._returned.items():
            op.set_operands([*op.operands, *(self._counts[root] for _, root in stacks)])
        for op in self._replaced:
            self._replace(op)
        for function in self._widened:
            change_signature(function, infer_results=True)

    def _widen(self, function: Operation) -> None:
        for argument in [argument for argument in function.body.arguments if argument in self._buffers]:
            argument.type = variable_type(self._buffers[argument])
            self._counts[argument] = function.body.add_argument(COUNT_VARIABLE)

    def _create(self, stack: Operation) -> None:
        handle = stack.results[0]
        buffer, self._counts[handle] = BufferBuilder(stack, self._buffers[handle]).create()
        handle.forward_to(buffer)

    def _add_count_results(self, loop: Operation, positions: Iterable[int]) -> None:
        results = list(loop.results)
        for position in positions:
            results.append(Value(COUNT_VARIABLE, loop, len(results)))
            self._counts[results[position]] = results[-1]
        loop.results = results

    def _pass_counts(self, op: Operation, counts: Iterable[Value]) -> None:
        inputs = next(calls(op, self._symbols)).operands
        op.set_operands([*op.operands[: inputs.stop], *counts, *op.operands[inputs.stop :]])
        for result in op.results:
            if result in self._tied:
                self._forward(op, result, op.operands[inputs[self._tied[result]]])
            if result in self._buffers:
                result.type = variable_type(self._buffers[result])
            elif type := self._result_types.get(result):
                self._keep_type(op, result, type)
                result.type = type

    def _replace(self, op: Operation) -> None:
        if handle := self._accessed.get(op):
            builder, count = BufferBuilder(op, self._buffers[handle]), self._counts[self._roots[handle]]
            if op.name == "tf.StackPushV2":
                builder.push(op.operands[0], count, op.operands[1])
                self._forward(op, op.results[0], op.operands[1])
            else:
                self._forward(op, op.results[0], builder.pop(op.operands[0], count))
        elif op.name in ("tf.Identity", "tf.IdentityN"):
            for result, operand in zip(op.results, list(op.operands), strict=False):
                self._forward(op, result, operand)
        op.erase()

    def _forward(self, op: Operation, result: Value, replacement: Value) -> None:
        if result not in self._buffers:
            self._keep_type(op, result, replacement.type)
        result.forward_to(replacement)

    def _keep_type(self, op: Operation, result: Value, new_type: str) -> None:
        """Before a result changes its type, give the users that need the old one a `tf.Identity` of that type."""
        uses = [use for use in result.uses if use[0] in self._exact_users] if new_type != result.type else []
        if uses:
            identity = build("tf.Identity", op.location, [result], [result.type])
            insert_after(op, identity)
            for user, index in uses:
                user.set_operand(index, identity.results[0])
