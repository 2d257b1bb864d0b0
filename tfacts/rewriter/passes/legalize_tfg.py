"""The pass `tfe-legalize-tfg`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.diagnostics import RewriteRefused
from tfacts.ir.core import Operation
from tfacts.ir.text import print_operations
from tfacts.rewriter.base import Pass
from tfacts.rewriter.legalization import Legalization


@dataclass(frozen=True)
class LegalizeTfg(Pass):
    """Turn the graphs and functions of `tfg` into functions that hold a `tf_executor.graph`."""

    name = "tfe-legalize-tfg"

    def apply(self, analysis: Analysis) -> None:
        for op, reason in analysis["not_legalizable"]:
            (text,) = print_operations(analysis.module, [op])
            message = f"failed to legalize operation '{op.name}': {text}"
            raise RewriteRefused(op.location, message, [(op.location, reason)])
        if waits := {node: (index, earlier) for node, index, earlier in analysis["waits_on_cycle"]}:
            raise _cycle_refusal(waits)
        Legalization(analysis).apply()


def _cycle_refusal(waits: dict[Operation, tuple[int, Operation]]) -> RewriteRefused:
    """Shows the cycle that the first waiting node leads to."""
    steps: dict[Operation, int] = {}
    node = next(iter(waits))
    while node not in steps:
        steps[node] = len(steps)
        node = waits[node][1]
    notes = [
        (each.location, f"on a cycle without a NextIteration: '{each.name}' waits for '{waits[each][1].name}'")
        for each in list(steps)[steps[node] :]
    ]
    return RewriteRefused(node.location, f"operand #{waits[node][0]} does not dominate this use", notes)
