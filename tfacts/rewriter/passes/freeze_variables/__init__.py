"""The pass `freeze-variables`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation
from tfacts.ir.graph_nodes import name_of
from tfacts.rewriter.base import Pass, Plan, option
from tfacts.rewriter.node_edits import entered_graph, refuse_train_op
from tfacts.rewriter.passes.freeze_variables.freezing import Freezing
from tfacts.support.diagnostics import Diagnostic
from tfacts.support.units import counted, human_bytes


@dataclass(frozen=True)
class FreezeVariables(Pass):
    """Give requests a constant in place of each read-only variable that the checkpoint restores."""

    name = "freeze-variables"
    decisions = ("frozen_variable", "unfrozen_variable")
    has_graph_form = True

    max_variable_kb: int = option(8_000, "Leave a variable of more kilobytes than this in the checkpoint.")
    max_total_kb: int = option(16_000, "Freeze the smallest variables first, up to so many kilobytes in all.")

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        """One note for each reason, at the first op that gives it."""
        reasons: dict[str, dict[Operation, Operation]] = {}
        for variable, op, reason in analysis["unfrozen_variable"]:
            reasons.setdefault(reason, {}).setdefault(variable, op)
        notes = []
        for reason, culprits in reasons.items():
            (variable, op), *others = culprits.items()
            more = f" (and {len(others):,} more)" if others else ""
            notes.append(
                Diagnostic(str(op.location), "note", f"'{name_of(variable)}'{more} stays a variable: {reason}")
            )
        return notes

    def plan(self, analysis: Analysis) -> Plan:
        graph = entered_graph(analysis, self.name)
        refuse_train_op(analysis)
        if analysis["frozen_variable"]:
            yield partial(Freezing(analysis).apply, graph, _read_values(analysis))

    def summarize(self, analysis: Analysis) -> str:
        frozen, sizes = analysis.grouped("frozen_variable"), dict(analysis["restored_kilobytes"])
        size = f" of up to {human_bytes(1000 * sum(sizes[each] for each in frozen))}" if frozen else ""
        return (
            f"froze {counted(len(frozen), 'variable')}{size}, and left {len(analysis.grouped('unfrozen_variable')):,}"
        )


def _read_values(analysis: Analysis) -> dict[Operation, str]:
    """The attribute `value` for each frozen variable."""
    from tfacts.formats.checkpoint.tensors import read_tensors  # loads NumPy
    from tfacts.formats.constants import add_constant

    module, frozen = analysis.module, analysis["frozen_variable"]
    assert module.surroundings.folder is not None
    tensors = read_tensors(module.surroundings.folder, [(key, slice) for _, key, slice in frozen])
    return {variable: add_constant(module, tensor) for (variable, _, _), tensor in zip(frozen, tensors, strict=True)}
