"""The pass `merge-equal-nodes`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import format_array
from tfacts.ir.core import Operation
from tfacts.ir.node_types import ANY_SHAPE
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.node_edits import entered_graph, erase_nodes
from tfacts.support.units import counted


@dataclass(frozen=True)
class MergeEqualNodes(Pass):
    """Keep one of the nodes of a graph that compute the same, such as those of two signatures with one body."""

    name = "merge-equal-nodes"
    decisions = ("merged_node", "joined_input")
    has_graph_form = True

    def plan(self, analysis: Analysis) -> Plan:
        graph, merged = entered_graph(analysis, self.name), analysis["merged_node"]
        for op, kept in merged:
            yield from (partial(old.forward_to, new) for old, new in zip(op.results, kept.results, strict=True))
        yield partial(erase_nodes, graph.body, [op for op, _ in merged])
        for group in analysis.grouped("joined_input").values():
            yield partial(_join, [op for (op,) in group])

    def summarize(self, analysis: Analysis) -> str:
        inputs = len(analysis.grouped("joined_input"))
        joined = f", and {counted(inputs, 'input')} that several signatures take" if inputs else ""
        return f"merged {counted(len(analysis.numbered('merged_node')), 'node')}{joined}"


def _join(placeholders: Sequence[Operation]) -> None:
    """Whichever placeholder is fed, its value reaches the last.

    Grappler trusts the `shape` of a placeholder that is not fed, though a server takes requests of any. So the shape
    is only recorded, which is enough for `tf.saved_model.load`.
    """
    for op in placeholders[:-1]:
        op.results[0].forward_to(placeholders[-1].results[0])
    for earlier, op in pairwise(placeholders):
        recorded = op.attributes.get("_output_shapes") or format_array([op.attributes.get("shape", ANY_SHAPE)])
        op.name = "tfg.PlaceholderWithDefault"
        op.set_attributes({"shape": ANY_SHAPE, "_output_shapes": recorded})
        op.set_operands(earlier.results[:1])
