"""The pass `clear-devices`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass, Plan
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class ClearDevices(Pass):
    """Take the device off every op, so that the runtime places it."""

    name = "clear-devices"
    decisions = ("cleared_device",)
    has_graph_form = True

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        message = "this keeps its device, which is all that tells it from another resource named '{}'"
        return [Diagnostic(str(op.location), "note", message.format(n)) for op, n in analysis["device_names_resource"]]

    def plan(self, analysis: Analysis) -> Plan:
        for op, _ in analysis["cleared_device"]:
            is_node = op.name.startswith("tfg.")
            cleared = dict.fromkeys(("_mlir_device", "_mlir_assigned_device")) if is_node else {"device": '""'}
            yield partial(op.set_attributes, cleared)

    def summarize(self, analysis: Analysis) -> str:
        return f"cleared {len(analysis.numbered('cleared_device')):,} device(s)"
