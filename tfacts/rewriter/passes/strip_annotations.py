"""The pass `tf-strip-annotations`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation
from tfacts.ir.functions import argument_attributes, format_attribute_list
from tfacts.rewriter.base import Pass, Plan


@dataclass(frozen=True)
class StripAnnotations(Pass):
    """Remove the attributes that only restate types or guide the executor, such as _output_shapes."""

    name = "tf-strip-annotations"
    decisions = ("annotation", "argument_annotation")

    def plan(self, analysis: Analysis) -> Plan:
        for op, names in analysis.grouped("annotation").items():
            yield partial(op.set_attributes, {name: None for (name,) in names})
        yield from (partial(_strip_arguments, *each) for each in analysis.grouped("argument_annotation").items())

    def summarize(self, analysis: Analysis) -> str:
        return f"removed {sum(len(analysis.numbered(name)) for name in self.decisions):,} attribute(s)"


def _strip_arguments(function: Operation, names: Sequence[tuple[int, str]]) -> None:
    attributes = argument_attributes(function)
    for position, name in names:
        del attributes[position][name]
    function.set_attributes({"arg_attrs": format_attribute_list(attributes)})
