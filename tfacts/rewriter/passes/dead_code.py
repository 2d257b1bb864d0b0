"""The pass `tf-remove-dead-code`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation
from tfacts.rewriter.base import Pass, Plan, option
from tfacts.rewriter.edits import WITHOUT_POSITIONAL, drop_operands, drop_results, indices_by_op
from tfacts.rewriter.specialization import change_signature
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class RemoveDeadCode(Pass):
    """Erase the ops, and the arguments and results of branches and loops, that lead to no result and no effect."""

    name = "tf-remove-dead-code"
    decisions = ("unneeded_op", "unneeded_operand", "unneeded_result", "dropped_assertion")

    assertions: str = option("keep", "Keep the assertions that may fail, or drop them as XLA does.", ("keep", "drop"))

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        text = "this assertion is dropped, as XLA drops it: a request that it would stop now gets an answer"
        places = (str(op.location) for op, reason in analysis["dropped_assertion"] if reason == "unproven")
        return [Diagnostic(place, "warning", text) for place in dict.fromkeys(places)]

    def plan(self, analysis: Analysis) -> Plan:
        yield from (op.erase for op in analysis.members("unneeded_op"))
        operands, results = analysis.grouped("unneeded_operand"), indices_by_op(analysis["unneeded_result"])
        for op in dict.fromkeys([*operands, *results]):
            yield partial(_trim, op, {index for index, _ in operands.get(op, ())}, results.get(op, ()))
        for function, op, role in analysis["trimmable_function"]:
            if op in operands or op in results:
                returned = () if role == "condition" else results.get(op, ())
                yield partial(_trim_function, function, operands.get(op, ()), returned)


def _trim(op: Operation, operands: Collection[int], results: Collection[int]) -> None:
    drop_operands(op, operands)
    drop_results(op, results)
    op.set_attributes(WITHOUT_POSITIONAL)


def _trim_function(function: Operation, operands: Sequence[tuple[int, int]], results: Collection[int]) -> None:
    change_signature(function, {position for _, position in operands}, results)
    function.set_attributes({"tf._input_shapes": None})
