"""The pass `correct-signature-dtypes`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation, Value
from tfacts.ir.entry_points import EntryPoint, describe_as
from tfacts.ir.types import dereference, element_type
from tfacts.rewriter.base import Pass, Plan


@dataclass(frozen=True)
class CorrectSignatureDtypes(Pass):
    """Make each input and output of a signature declare the dtype that its tensor has."""

    name = "correct-signature-dtypes"
    decisions = ("corrected_dtype",)
    has_graph_form = True

    def plan(self, analysis: Analysis) -> Plan:
        return [partial(_correct, entry, rows) for entry, rows in analysis.grouped("corrected_dtype").items()]

    def summarize(self, analysis: Analysis) -> str:
        return f"corrected {len(analysis.numbered('corrected_dtype')):,} dtype(s)"


def _correct(entry: Operation, tensors: Sequence[tuple[str, str, Value]]) -> None:
    described = EntryPoint.of(entry)
    specs = {"input": dict(described.inputs), "output": dict(described.outputs)}
    for side, key, value in tensors:
        spec = specs[side][key]
        shape = spec.type.removesuffix(f"{element_type(spec.type)}>")
        specs[side][key] = spec._replace(type=f"{shape}{dereference(element_type(value.type))}>")
    describe_as(entry, described._replace(inputs=specs["input"], outputs=specs["output"]))
