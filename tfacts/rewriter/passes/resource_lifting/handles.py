"""Gives a variable one handle, before it is lifted."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation, Value
from tfacts.rewriter.base import Plan
from tfacts.rewriter.passes.resource_lifting.values import add_operands, add_result, retype, substitute, terminator
from tfacts.rewriter.specialization import change_signature


def merge_handles(analysis: Analysis) -> Plan:
    merged = analysis["merged_handle"]
    exact_users = set(analysis.members("exact_user_name")) if merged else set()
    return [partial(_merge, handle, leader, exact_users) for handle, leader in merged]


def _merge(handle: Value, leader: Value, exact_users: Container[str]) -> None:
    if isinstance(handle.owner, Operation) and handle.owner.name == "tf.VarHandleOp":
        substitute(handle, leader, exact_users)
        return
    type = handle.type
    retype(handle, leader.type, exact_users)
    handle.type = type
    for user, index in handle.uses:
        if user.name != "func.return":  # A loop's body must still return each argument at its own position.
            user.set_operand(index, leader)


def raise_handles(analysis: Analysis) -> Plan:
    if raised := analysis["raised_handle"]:
        (root,) = analysis.members("lifted_function")
        passed = analysis.grouped("passes_raised_handle")
        functions = analysis.grouped("lifting_callee")
        yield partial(_raise, root, raised, passed, functions, set(analysis.members("exact_user_name")))


def _raise(
    root: Operation,
    raised: Sequence[tuple[Operation, Value, Operation]],
    passed: Mapping[Operation, Sequence[tuple[Value, Operation]]],
    functions: Mapping[Operation, Sequence[tuple[int, Operation]]],
    exact_users: Container[str],
) -> None:
    handles: dict[tuple[Operation, Value], Value] = {}  # by function and variable
    start = root.body.first
    for op, key, _ in raised:
        if (root, key) not in handles:
            copy = op.clone({})
            root.body.insert(copy, before=start)
            handles[root, key] = copy.results[0]
    for op, variables in passed.items():
        for turn, function in functions[op]:
            added = {(function, key): function.body.add_argument(handles[root, key].type) for key, _ in variables}
            handles.update(added)
            if op.name == "tf.While" and turn == 0:
                add_operands(terminator(function), added.values())
                for argument in added.values():
                    add_result(op, argument.type)
            change_signature(function, infer_results=op.name == "tf.While")
    for op, variables in passed.items():
        add_operands(op, [handles[caller, key] for key, caller in variables])
    for op, key, function in raised:
        substitute(op.results[0], handles[function, key], exact_users)
