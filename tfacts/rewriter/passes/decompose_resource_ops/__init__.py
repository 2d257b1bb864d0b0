"""The pass `tf-decompose-resource-ops`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.passes.decompose_resource_ops.builder import Builder
from tfacts.rewriter.passes.decompose_resource_ops.forms import FORMS
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class DecomposeResourceOps(Pass):
    """Restate the updates, gathers, scatters and optimizers of resource variables as reads, plain ops and assigns."""

    name = "tf-decompose-resource-ops"
    decisions = ("decomposed_resource_op", "undecomposed_resource_op")

    def plan(self, analysis: Analysis) -> Plan:
        return [partial(_decompose, *row) for row in analysis["decomposed_resource_op"]]

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        return [
            Diagnostic(str(op.location), "note", f"'{op.name}' is not decomposed, since {reason}")
            for op, reason in dict(analysis["undecomposed_resource_op"]).items()
        ]


def _decompose(op: Operation, form: str, element: str) -> None:
    replacement = FORMS[form](Builder(op, element))
    for result in op.results:
        assert replacement is not None
        result.forward_to(replacement)
    op.erase()
