"""The pass `drop-training`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.serving import mark_for_serving
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.node_edits import entered_graph
from tfacts.support.diagnostics import Diagnostic, RewriteRefused
from tfacts.support.escaping import printable


@dataclass(frozen=True)
class DropTraining(Pass):
    """Leave a model for serving only: drop its object graph, its save op, and the collections of training."""

    name = "drop-training"
    decisions = ("unusable_checkpoint", "needs_objects", "training_meta_graph", "custom_gradient")
    has_graph_form = True
    ends_training = True

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        return [
            Diagnostic(str(op.location), "warning", f"the object graph and the whole checkpoint stay: {reason}")
            for op, reason in analysis["needs_objects"][:1]
        ]

    def plan(self, analysis: Analysis) -> Plan:
        graph = entered_graph(analysis, self.name)
        if not any(role == "signature" for _, _, _, role in analysis["graph_entry"]):
            raise RewriteRefused(graph.location, f"this model has no signature, so '{self.name}' would leave nothing")
        for op, reason in analysis["unusable_checkpoint"]:
            raise RewriteRefused(op.location, f"'{self.name}' needs the model's checkpoint, and {printable(reason)}")
        if analysis["needs_objects"]:
            return
        yield from (
            partial(op.set_attributes, {"_gradient_op_type": None}) for op in analysis.members("custom_gradient")
        )
        yield partial(mark_for_serving, analysis.module, [index for index, _ in analysis["training_meta_graph"]])

    def summarize(self, analysis: Analysis) -> str:
        if analysis["needs_objects"]:
            return "dropped nothing"
        parts = ["the object graph"] if analysis["has_objects"] else []
        parts += (f"the MetaGraph '{printable(tags)}'" for _, tags in analysis["training_meta_graph"])
        return f"dropped {', '.join(parts)}{' and ' if parts else ''}what only training needs"
