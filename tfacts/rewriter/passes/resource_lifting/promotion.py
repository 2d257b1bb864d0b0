"""Turns the variables of a function into its arguments and results."""

from __future__ import annotations

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import quote
from tfacts.ir.core import Operation, Value, types_of
from tfacts.ir.functions import argument_attributes, format_attribute_list, result_attributes, symbol_name
from tfacts.ir.types import FunctionType, element_type
from tfacts.rewriter.base import Plan
from tfacts.rewriter.passes.resource_lifting.values import accessed_value, add_operands, substitute, subtype, terminator
from tfacts.support.diagnostics import RewriteRefused

_PLAIN_USERS = "'tf.ReadVariableOp' or 'tf.AssignVariableOp'"


def promote(analysis: Analysis) -> Plan:
    for function in analysis.members("lifted_function"):
        _refuse_first_fault(analysis, function)
        if analysis.numbered("promoted_handle"):
            yield _Promotion(analysis, function).apply


def _refuse_first_fault(analysis: Analysis, function: Operation) -> None:
    """In TensorFlow's order: the handles, then the arguments, then the ops."""
    users, untyped = analysis.grouped("unpromotable_user"), set(analysis.members("untyped_argument"))

    def refuse_users(op: Operation, subject: str, handle: Value) -> RewriteRefused:
        by_name = dict(reversed(users[handle]))
        names = sorted(by_name)
        notes = [(by_name[name].location, f"'{name}' uses it here") for name in names]
        return RewriteRefused(op.location, f"{subject} to be {_PLAIN_USERS}, got [{', '.join(names)}]", notes)

    for handle in users:
        if isinstance(handle.owner, Operation):
            raise refuse_users(handle.owner, "'tf.VarHandleOp' op expects users", handle)
    if terminator(function).name != "func.return":
        raise RewriteRefused(function.location, f"expects function '{symbol_name(function)}' to have a MLIR ReturnOp")
    for argument in function.body.arguments:
        if argument in untyped:
            message = f"expects resource type of argument {argument.index} to have one subtype"
            raise RewriteRefused(function.location, f"{message}, got '{element_type(argument.type)}'")
        if argument in users:
            raise refuse_users(function, f"expects users of resource argument {argument.index}", argument)
    if analysis.numbered("promoted_handle"):
        for _, op, reason in analysis["promotion_obstacle"]:
            raise RewriteRefused(op.location, reason)


class _Promotion:
    """Reads the relations when it is constructed."""

    def __init__(self, analysis: Analysis, function: Operation) -> None:
        self._function = function
        self._leaders: dict[Value, Value] = dict(analysis["promoted_handle"])
        self._names: dict[Value, str] = dict(analysis["promoted_name"])
        self._accesses = analysis["promoted_access"]
        self._seen: dict[Operation, Operation] = dict(analysis["promoted_read_sees"])
        self._final: dict[Value, Operation] = dict(analysis["final_assign"])
        self._exact_users = set(analysis.members("exact_user_name"))

    def apply(self) -> None:
        function, exit = self._function, terminator(self._function)
        arguments, results = argument_attributes(function), result_attributes(function)
        values = self._arguments()
        arguments += ({"tf.resource_name": quote(self._names[leader])} for leader in values if leader in self._names)
        for op, leader, access in self._accesses:
            if access == "read":
                value = accessed_value(self._seen[op]) if op in self._seen else values[leader]
                substitute(accessed_value(op), value, self._exact_users)
        for leader in self._final:
            if leader in values:
                arguments[values[leader].index]["tf.aliasing_output"] = f"{len(results)} : i64"
            results.append({} if leader in values else {"tf.resource_name": quote(self._names[leader])})
        add_operands(exit, map(accessed_value, self._final.values()))
        for op in [*(op for op, _, _ in self._accesses), *(handle.owner for handle in self._leaders)]:
            if isinstance(op, Operation):
                op.erase()
        function.set_attributes(
            {
                "function_type": str(FunctionType(types_of(function.body.arguments), types_of(exit.operands))),
                "arg_attrs": format_attribute_list(arguments),
                "res_attrs": format_attribute_list(results),
            }
        )

    def _arguments(self) -> dict[Value, Value]:
        """The argument for each variable that has one. A handle that is never read gets none."""
        read = {leader for _, leader, access in self._accesses if access == "read"}
        values = {}
        for leader in dict.fromkeys(self._leaders.values()):
            type = subtype(leader)
            assert type is not None
            if leader not in self._names:
                leader.type, values[leader] = type, leader
            elif leader in read:
                values[leader] = self._function.body.add_argument(type)
        return values
