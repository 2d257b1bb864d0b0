"""The pass `hoist-invariants`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation
from tfacts.ir.graph_nodes import name_of
from tfacts.rewriter.base import Pass, Plan, option
from tfacts.rewriter.node_edits import entered_graph, refuse_train_op
from tfacts.rewriter.passes.hoist_invariants.hoisting import InvariantHoisting
from tfacts.rewriter.passes.hoist_invariants.stored_values import StoredValues
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class HoistInvariants(Pass):
    """Compute once, when a graph is loaded, the work that depends only on constants and read-only variables."""

    name = "hoist-invariants"
    decisions = ("stored_value", "computed_at_load", "split_call", "unhoisted_work")
    has_graph_form = True

    any_size: bool = option(False, "Store values of any size, not only up to four times that of their weights.")
    cheap_work: bool = option(False, "Also hoist work that saves the requests too little to be worth a longer load.")

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        """One note for each reason, at the first op that has it."""
        remarks = [
            Diagnostic(str(op.location), "note", f"work on variables stays on the request, since this op {what}")
            for what, op in {what: op for op, what in reversed(analysis["outside_writer"])}.items()
        ]
        ops: dict[str, list[Operation]] = {}
        for op, reason in analysis["unhoisted_work"]:
            ops.setdefault(reason, []).append(op)
        for reason, (first, *others) in ops.items():
            more = f" (and {len(others):,} more)" if others else ""
            remarks.append(
                Diagnostic(str(first.location), "note", f"'{name_of(first)}'{more} is not hoisted: {reason}")
            )
        return remarks

    def plan(self, analysis: Analysis) -> Plan:
        graph = entered_graph(analysis, self.name)
        refuse_train_op(analysis)
        if analysis["stored_value"]:
            yield InvariantHoisting(analysis, graph).apply

    def summarize(self, analysis: Analysis) -> str:
        slots = StoredValues(analysis).layout(entered_graph(analysis, self.name)).slots
        if not slots:
            return "no work to hoist"
        sizes = {value: elements * width for value, elements, width in analysis["stored_size"]}
        bound = "" if all(slot.value in sizes for slot in slots) else "at least "
        stored = f"{bound}{sum(sizes.get(slot.value, 0) for slot in slots):,} bytes"
        return f"hoisted {len(slots):,} value(s), through {len(analysis['split_call']):,} call(s), and stored {stored}"
