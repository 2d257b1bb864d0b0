"""Turns the `tf.VariableV2` ops of MLIR functions into resources, as TensorFlow's pass does."""

from __future__ import annotations

from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_string
from tfacts.ir.core import Operation, Value, build, types_of
from tfacts.ir.text import print_operations
from tfacts.ir.types import without_reference
from tfacts.rewriter.base import Plan
from tfacts.rewriter.edits import insert_before
from tfacts.support.diagnostics import Diagnostic

_UNNAMED = "'tf.VariableV2' op unable to convert reference variables with empty shared_names."
_BLOCKED = "'tf.VariableV2' op failed to convert reference variables with unexpected users. "


def convert_ops(analysis: Analysis, validate_shape: bool) -> Plan:
    nodes, updates = set(analysis.members("variable_node")), {user for user, _ in analysis["update_of_variable"]}
    handles = {each: _build_handle(each) for each in analysis.members("convertible_variable") if each not in nodes}
    uses = [row for row in analysis["variable_use_becomes"] if row[0] in handles]
    yield from (partial(insert_before, variable, handle) for variable, handle in handles.items())
    # A user's reads go from right to left. They come first, since one user may have both kinds of use.
    for variable, user, index, name, place in reversed(uses):
        if place == "before":
            yield partial(_insert_read, user, index, name, handles[variable].results[0])
    for variable, user, _, name, place in uses:
        if place == "instead":
            yield partial(_replace, user, name, handles[variable].results[0], user in updates, validate_shape)
    yield from (variable.erase for variable in handles)


def tensorflow_errors(analysis: Analysis) -> dict[Operation, list[Diagnostic]]:
    """The errors that TensorFlow reports, by variable. Each names the first blocking user in use order."""
    unnamed = analysis.members("first_unnamed_variable")
    errors = {op: [Diagnostic(str(op.location), "error", _UNNAMED)] for op in unnamed}
    unreached = {*analysis.members("beyond_conversion"), *analysis.members("variable_node")}
    reasons = {variable: dict(reversed(rows)) for variable, rows in analysis.grouped("blocking_user").items()}
    blockers = {
        variable: next((user for user, _ in variable.results[0].uses if user in users), next(iter(users)))
        for variable, users in reasons.items()
        if variable not in unreached
    }
    users = dict.fromkeys(blockers.values())
    texts = dict(zip(users, print_operations(analysis.module, users), strict=True)) if users else {}
    for variable, user in blockers.items():
        errors[variable] = [
            Diagnostic(str(variable.location), "error", _BLOCKED + texts[user]),
            Diagnostic(str(user.location), "note", f"'{user.name}' blocks the conversion: {reasons[variable][user]}"),
        ]
    return errors


def _build_handle(variable: Operation) -> Operation:
    key = ("container", "shared_name", "device")
    attributes = {name: text for name, text in variable.attributes.items() if name in key and as_string(text)}
    type = f"tensor<!tf_type.resource<{without_reference(variable.results[0].type)}>>"
    return build("tf.VarHandleOp", variable.location, [], [type], attributes)


def _insert_read(user: Operation, index: int, name: str, handle: Value) -> None:
    read = build(name, user.location, [handle], [without_reference(user.operands[index].type)])
    insert_before(user, read)
    user.set_operand(index, read.results[0])


def _replace(user: Operation, name: str, handle: Value, is_update: bool, validate_shape: bool) -> None:
    results = () if is_update else user.results
    validates = user.attributes.get("validate_shape", "true") if validate_shape else "false"
    attributes = {"validate_shape": validates} if name == "tf.AssignVariableOp" else {}
    new = build(name, user.location, [handle, *user.operands[1:]], types_of(results), attributes)
    insert_before(user, new)
    for old, result in zip(results, new.results, strict=True):
        old.forward_to(result)
    user.erase()
