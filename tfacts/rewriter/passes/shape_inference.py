"""The pass `tf-shape-inference`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation, Value
from tfacts.ir.entry_points import EntryPoint, describe_as
from tfacts.ir.functions import function_type
from tfacts.ir.structure import data_operands
from tfacts.ir.types import FunctionType, as_tensor, container_kind, element_type, with_shape
from tfacts.rewriter.base import Pass, Plan
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class InferShapes(Pass):
    """Write the inferred shapes into the types of values and functions, and into the outputs of signatures."""

    name = "tf-shape-inference"
    decisions = ("new_shape", "open_dimension", "new_contents", "new_output_type", "has_other_caller")
    has_graph_form = True

    def plan(self, analysis: Analysis) -> Plan:
        types = _new_types(analysis)
        for exit, function in dict(analysis["return_op"]).items():
            yield partial(_set_type, function, _new_function_type(function, exit, types))
        yield partial(_retype, types)
        for entry, outputs in analysis.grouped("new_output_type").items():
            yield partial(_declare, entry, outputs)

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        text = "no value's type is narrowed, since this may give a variable a shape that no entry point does"
        return [Diagnostic(str(op.location), "note", text) for op in analysis.members("unseen_assignment")[:1]]

    def summarize(self, analysis: Analysis) -> str:
        summary = f"narrowed {len(_new_types(analysis)):,} type(s)"
        if outputs := analysis.numbered("new_output_type"):
            summary += f" and {len(outputs):,} declared output(s)"
        if shared := analysis.numbered("spared_function"):
            summary += f"; left {len(shared):,} function(s) that have other callers, which a pipeline would drop first"
        return summary


def _new_types(analysis: Analysis) -> dict[Value, str]:
    open_axes = analysis.grouped("open_dimension")
    types = {
        value: _with_open(type, value.type, [axis for (axis,) in open_axes[value]]) if value in open_axes else type
        for value, type in analysis["new_shape"]
    }
    for value, contents in analysis["new_contents"]:
        types[value] = _holding(types.get(value, value.type), contents)
    return {value: type for value, type in types.items() if type != value.type}


def _with_open(type: str, old_type: str, axes: Collection[int]) -> str:
    new, old = as_tensor(type), as_tensor(old_type)
    assert new is not None
    assert old is not None
    sizes = enumerate(new.shape or ())
    return with_shape(type, tuple((old.shape[at] if old.shape else None) if at in axes else size for at, size in sizes))


def _holding(type: str, contents: str) -> str:
    return type.replace(element_type(type), f"!tf_type.{container_kind(type)}<{contents}>", 1)


def _new_function_type(function: Operation, exit: Operation, types: dict[Value, str]) -> FunctionType:
    """A function of `tfg` may state another result type than that of the value which it returns. Then that stays."""
    stated = zip(data_operands(exit), function_type(function).results, strict=False)
    results = [types.get(value, type) if value.type == type else type for value, type in stated]
    return FunctionType([types.get(value, value.type) for value in function.body.arguments], results)


def _set_type(function: Operation, type: FunctionType) -> None:
    if str(type) != function.attributes["function_type"]:
        function.set_attributes({"function_type": str(type)})


def _retype(types: dict[Value, str]) -> None:
    for value, type in types.items():
        value.type = type


def _declare(entry: Operation, outputs: Sequence[tuple[str, str]]) -> None:
    described = EntryPoint.of(entry)
    specs = {key: described.outputs[key]._replace(type=type) for key, type in outputs}
    describe_as(entry, described._replace(outputs={**described.outputs, **specs}))
