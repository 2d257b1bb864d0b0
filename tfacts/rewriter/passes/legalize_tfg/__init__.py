"""The pass `tfe-legalize-tfg`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation
from tfacts.ir.text import print_operations
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.passes.legalize_tfg.legalization import Legalization
from tfacts.support.diagnostics import Diagnostic, RewriteRefused


@dataclass(frozen=True)
class LegalizeTfg(Pass):
    """Turn the graphs and functions of `tfg` into functions that hold a `tf_executor.graph`."""

    name = "tfe-legalize-tfg"
    decisions = ("legalizes_to", "library_call", "back_edge", "not_legalizable", "waits_on_cycle")
    refusals = "legalization_finding"

    def plan(self, analysis: Analysis) -> Plan:
        if analysis["not_legalizable"]:
            raise _op_refusal(analysis)
        if waits := {node: (index, earlier) for node, index, earlier in analysis["waits_on_cycle"]}:
            raise _cycle_refusal(waits)
        yield Legalization(analysis).apply


def _op_refusal(analysis: Analysis) -> RewriteRefused:
    """Shows one op for each name and reason, since a whole graph may share one faulty device."""
    firsts: dict[tuple[str, str], Operation] = {}
    for op, reason in analysis["not_legalizable"]:
        firsts.setdefault((op.name, reason), op)
    texts = print_operations(analysis.module, firsts.values())
    diagnostics: list[Diagnostic] = []
    for ((name, reason), op), text in zip(firsts.items(), texts, strict=True):
        diagnostics.append(Diagnostic(str(op.location), "error", f"failed to legalize operation '{name}': {text}"))
        diagnostics.append(Diagnostic(str(op.location), "note", reason))
    return RewriteRefused.of(diagnostics)


def _cycle_refusal(waits: dict[Operation, tuple[int, Operation]]) -> RewriteRefused:
    """Shows the cycle that the first waiting node leads to."""
    steps: dict[Operation, int] = {}
    node = next(iter(waits))
    while node not in steps:
        steps[node] = len(steps)
        node = waits[node][1]
    cycle = [(each, waits[each][1]) for each in list(steps)[steps[node] :]]
    notes = [
        (
            each.location,
            f"on a cycle without a NextIteration: '{each.name}' waits for '{other.name}' at {other.location}",
        )
        for each, other in cycle
    ]
    return RewriteRefused(node.location, f"operand #{waits[node][0]} does not dominate this use", notes)
