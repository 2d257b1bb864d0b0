"""The pass `tf-resource-op-lifting-cleanup`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation, Value, build
from tfacts.ir.structure import is_terminator
from tfacts.rewriter.base import Pass, Plan, option
from tfacts.rewriter.edits import insert_after
from tfacts.rewriter.passes.resource_lifting.narrowing import cast_returns, narrow
from tfacts.rewriter.passes.resource_lifting.order import Step, depth_first_steps
from tfacts.support.diagnostics import RewriteRefused


@dataclass(frozen=True)
class ResourceLiftingCleanup(Pass):
    """Remove pass-through ops and dead local variables, and stop control flow from returning resources."""

    name = "tf-resource-op-lifting-cleanup"
    decisions = (
        "pass_through",
        "dead_local_variable",
        "tied_result",
        "dead_result",
        "dead_argument",
        "function_to_unshare",
        "untied_result",
        "write_in_condition",
    )
    refusals = "cleanup_finding"

    scope: str = option(
        "clusters", "Clean each cluster with what it calls, or every function.", choices=("clusters", "functions")
    )

    def plan(self, analysis: Analysis) -> Plan:
        yield from clean(analysis)
        yield from (partial(cast_returns, function) for function in analysis.members("returns_retyped"))


def clean(analysis: Analysis) -> Plan:
    """A function may then return a value of another type than it declares."""
    steps = depth_first_steps(analysis, "cleanup_callee")
    _refuse_first_fault(analysis, steps)
    replacements = analysis["replaced_by"]
    if uses := analysis["use_needs_cast"]:
        yield partial(_keep_types, uses, dict(replacements))
    yield from (partial(value.forward_to, root) for value, root in replacements)
    for relation in ("pass_through", "dead_local_write", "dead_local_variable"):
        yield from (op.erase for op in analysis.members(relation))
    yield from narrow(analysis, [op for op, is_leaving in steps if is_leaving])


def _refuse_first_fault(analysis: Analysis, steps: Iterable[Step]) -> None:
    """Report only the fault that TensorFlow meets first, since later ones may be its consequences."""
    writes = dict(reversed(analysis["write_in_condition"]))
    untied: dict[Operation, list[tuple[tuple[int, int], str, Operation]]] = {}
    for op, index, branch, reason, cause in analysis["untied_result"]:
        rank = (-index, -branch) if op.name == "tf.WhileRegion" else (index, branch)
        untied.setdefault(op, []).append((rank, reason, cause))
    for op, is_leaving in steps:
        # A condition function is checked before it is cleaned, a condition region after.
        if op in writes and (is_leaving or not op.regions):
            message = f"'{op.name}' op found resource write in loop condition."
            raise RewriteRefused(op.location, message, [(writes[op].location, "the condition runs this write")])
        if op in untied and is_leaving:
            _, reason, cause = min(untied[op], key=lambda fault: fault[0])
            note = (
                "what is given back here is not known to be that resource; the results of calls are not followed"
                if is_terminator(cause)
                else "no return of this function is known"
            )
            raise RewriteRefused(op.location, reason, [(cause.location, note)])


def _keep_types(uses: Iterable[tuple[Operation, int, Value]], roots: dict[Value, Value]) -> None:
    """Put a cast where each value was defined, for the users that want its type."""
    casts: dict[Value, Operation] = {}
    for user, index, value in uses:
        if value not in casts:
            casts[value] = build("tf.Cast", user.location, [roots[value]], [value.type])
            if isinstance(value.owner, Operation):
                insert_after(value.owner, casts[value])
            else:
                value.owner.insert(casts[value], before=value.owner.first)
        user.set_operand(index, casts[value].results[0])
