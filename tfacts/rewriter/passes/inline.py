"""The pass `inline`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_string
from tfacts.ir.core import Operation, Value
from tfacts.rewriter.base import Pass
from tfacts.rewriter.casts import forward_or_cast
from tfacts.rewriter.edits import insert_before
from tfacts.support.diagnostics import RewriteRefused

_MOST_COPIES = 2_000_000  # a tree of shared calls doubles at each level


@dataclass(frozen=True)
class Inline(Pass):
    """Replace calls by the bodies of their functions, unless those are recursive or marked to stay whole."""

    name = "inline"

    def apply(self, analysis: Analysis) -> None:
        callees: dict[Operation, Operation] = dict(analysis["inlinable"])
        # From the top, or a chain of calls that return their argument would move the same uses again and again.
        pending: list[Operation] = analysis.members("outermost_inlinable")[::-1]
        count = 0
        while pending:
            call = pending.pop()
            pairs = _inline(call, callees[call])
            for original, copy in reversed(pairs):
                if original in callees:
                    callees[copy] = callees[original]
                    pending.append(copy)
            if (count := count + len(pairs)) > _MOST_COPIES:
                raise RewriteRefused(call.location, f"inlining would copy more than {_MOST_COPIES:,} ops")


def _inline(call: Operation, callee: Operation) -> list[tuple[Operation, Operation]]:
    """Gives each op that was copied, with its copy."""
    values: dict[Value, Value] = {}
    function = callee.clone(values)
    pairs = list(zip(callee.walk(), function.walk(), strict=True))
    for argument, operand in zip(function.body.arguments, call.operands, strict=True):
        forward_or_cast(argument, operand, call)
    if as_string(call.attributes.get("device")):
        for _, op in pairs:
            if op.name.startswith("tf.") and not as_string(op.attributes.get("device")):
                op.set_attributes({"device": call.attributes["device"]})
    *ops, end = function.body
    for op in ops:
        op.detach()
        insert_before(call, op)
    for result, value in zip(call.results, end.operands, strict=True):
        forward_or_cast(result, value, call)
    end.erase()
    call.erase()
    return pairs
