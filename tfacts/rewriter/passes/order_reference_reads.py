"""The pass `tfg-order-reference-reads`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import build
from tfacts.ir.types import TFG_CONTROL, element_type
from tfacts.rewriter.base import Pass
from tfacts.rewriter.edits import insert_before


@dataclass(frozen=True)
class OrderReferenceReads(Pass):
    """Give a node that sees an update of a reference variable, through an earlier tf.Identity, a read of its own."""

    name = "tfg-order-reference-reads"

    def apply(self, analysis: Analysis) -> None:
        predecessors = analysis.grouped("late_read_follows")
        for user, index, variable in analysis["stale_read"]:
            type = user.operands[index].type
            controls = [op.results[-1] for (op,) in predecessors[user] if op.results[-1].type == TFG_CONTROL]
            read = build(
                "tfg.Identity", user.location, [variable, *controls], [type, TFG_CONTROL], {"T": element_type(type)}
            )
            insert_before(user, read)
            user.set_operand(index, read.results[0])
