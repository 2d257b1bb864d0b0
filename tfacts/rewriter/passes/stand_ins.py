"""The pass `tf-shape-stand-ins`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.types import with_shape
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.splicing import Splicer


@dataclass(frozen=True)
class ShapeStandIns(Pass):
    """Give a static shape to the values that hold nothing: a tf.FakeParam, and the reserve space of a batch norm."""

    name = "tf-shape-stand-ins"
    decisions = ("fake_result", "reserved_space")

    def plan(self, analysis: Analysis) -> Plan:
        splicer = Splicer(analysis)
        for value, type in analysis["fake_result"]:
            yield partial(splicer.forward_to_constant, value, "0", type)
        for value in analysis.members("reserved_space"):
            yield partial(setattr, value, "type", with_shape(value.type, (0,)))

    def summarize(self, analysis: Analysis) -> str:
        return f"shaped {sum(len(analysis.numbered(name)) for name in self.decisions):,} value(s)"
