"""The pass `tfrt-convert-ref-variables`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_string
from tfacts.ir.core import Operation, Value, build, types_of
from tfacts.ir.text import print_operations
from tfacts.ir.types import without_reference
from tfacts.rewriter.base import Pass, option
from tfacts.rewriter.edits import insert_before
from tfacts.rewriter.passes.convert_ref_variables.in_graphs import VariableNodes
from tfacts.support.diagnostics import Diagnostic

_UNNAMED = "'tf.VariableV2' op unable to convert reference variables with empty shared_names."
_BLOCKED = "'tf.VariableV2' op failed to convert reference variables with unexpected users. "


@dataclass(frozen=True)
class ConvertRefVariables(Pass):
    """Turn each reference variable whose users are all understood into a resource variable."""

    name = "tfrt-convert-ref-variables"
    has_graph_form = True

    validate_shape: bool = option(False, "In MLIR, keep an assignment's check of the shape. A graph always keeps it.")

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        """An error where TensorFlow gives one, and a note for every other variable that is left alone."""
        first_unnamed = analysis.members("first_unnamed_variable")
        blockers = _first_blockers(analysis)
        users = dict.fromkeys(user for user, _ in blockers.values())
        texts = dict(zip(users, print_operations(analysis.module, users), strict=True)) if users else {}
        causes = {variable: (cause, reason) for variable, cause, reason in analysis["unconverted_variable"]}
        in_graphs = set(analysis.members("variable_node"))
        remarks = []
        for variable, user, why in analysis["blocking_user"] if in_graphs else ():
            if variable in in_graphs and variable in causes:
                del causes[variable]
                remarks.append(Diagnostic(str(variable.location), "warning", "this variable is not converted"))
                remarks.append(Diagnostic(str(user.location), "note", f"'{user.name}' blocks the conversion: {why}"))
        for variable, (cause, reason) in causes.items():
            place = str(variable.location)
            if variable in first_unnamed:
                remarks.append(Diagnostic(place, "error", _UNNAMED))
            elif variable in blockers:
                user, why = blockers[variable]
                remarks.append(Diagnostic(place, "error", _BLOCKED + texts[user]))
                remarks.append(Diagnostic(str(user.location), "note", f"'{user.name}' blocks the conversion: {why}"))
            else:
                where = "" if cause.location == variable.location else f", at {cause.location}"
                remarks.append(Diagnostic(place, "note", f"this variable is not converted: {reason}{where}"))
        return remarks

    def summarize(self, analysis: Analysis) -> str:
        converted, left = (
            {row[0] for row in analysis.numbered(name)} for name in ("convertible_variable", "unconverted_variable")
        )
        return f"converted {len(converted):,} of {len(converted | left):,} reference variable(s)"

    def apply(self, analysis: Analysis) -> None:
        nodes, in_graphs = VariableNodes(analysis), set(analysis.members("variable_node"))
        variables = [each for each in analysis.members("convertible_variable") if each not in in_graphs]
        uses = [row for row in analysis["variable_use_becomes"] if row[0] not in in_graphs]
        updates = {user for user, _ in analysis["update_of_variable"]}
        nodes.convert()
        handles = {variable: _insert_handle(variable) for variable in variables}
        # A user's reads go from right to left. They come first, since one user may have both kinds of use.
        for variable, user, index, name, place in reversed(uses):
            if place == "before":
                read = build(name, user.location, [handles[variable]], [without_reference(variable.results[0].type)])
                insert_before(user, read)
                user.set_operand(index, read.results[0])
        for variable, user, _, name, place in uses:
            if place == "instead":
                _replace(user, name, handles[variable], user in updates, self.validate_shape)
        for variable in variables:
            variable.erase()


def _first_blockers(analysis: Analysis) -> dict[Operation, tuple[Operation, str]]:
    """For each `tf.VariableV2` before the first unnamed one, its first blocking user in use order, with the reason."""
    unreached = {*analysis.members("beyond_conversion"), *analysis.members("variable_node")}
    reasons: dict[Operation, dict[Operation, str]] = {}
    for variable, user, reason in analysis["blocking_user"]:
        if variable not in unreached:
            reasons.setdefault(variable, {}).setdefault(user, reason)
    return {
        variable: next((user, blocking[user]) for user, _ in variable.results[0].uses if user in blocking)
        for variable, blocking in reasons.items()
    }


def _insert_handle(variable: Operation) -> Value:
    key = ("container", "shared_name", "device")
    attributes = {name: text for name, text in variable.attributes.items() if name in key and as_string(text)}
    type = f"tensor<!tf_type.resource<{without_reference(variable.results[0].type)}>>"
    handle = build("tf.VarHandleOp", variable.location, [], [type], attributes)
    insert_before(variable, handle)
    return handle.results[0]


def _replace(user: Operation, name: str, handle: Value, is_update: bool, validate_shape: bool) -> None:
    results = () if is_update else user.results
    validates = user.attributes.get("validate_shape", "true") if validate_shape else "false"
    attributes = {"validate_shape": validates} if name == "tf.AssignVariableOp" else {}
    new = build(name, user.location, [handle, *user.operands[1:]], types_of(results), attributes)
    insert_before(user, new)
    for old, result in zip(results, new.results, strict=True):
        old.forward_to(result)
    user.erase()
