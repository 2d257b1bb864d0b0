"""The pass `clear-devices`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class ClearDevices(Pass):
    """Take the device off every op, so that the runtime places it."""

    name = "clear-devices"
    has_graph_form = True

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        message = "this keeps its device, which is all that tells it from another resource named '{}'"
        return [Diagnostic(str(op.location), "note", message.format(n)) for op, n in analysis["device_names_resource"]]

    def apply(self, analysis: Analysis) -> None:
        for op, _ in analysis["cleared_device"]:
            is_node = op.name.startswith("tfg.")
            op.set_attributes({"_mlir_device": None, "_mlir_assigned_device": None} if is_node else {"device": '""'})

    def summarize(self, analysis: Analysis) -> str:
        return f"cleared {len(analysis.numbered('cleared_device')):,} device(s)"
