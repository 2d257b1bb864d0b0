"""Facts of what the attributes and bounds of the steps of merged requests say of their axes."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from tfacts.facts.batching import unfolding_of
from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row
from tfacts.inference.node import Conflict, Node, NotInferred
from tfacts.inference.sizes import Polynomial, Size
from tfacts.inference.state import State
from tfacts.inference.strided import AxisSlice, axis_slices
from tfacts.inference.tensors import UNKNOWN
from tfacts.ir.attributes import as_array, as_integer
from tfacts.ir.structure import short_kind

if TYPE_CHECKING:
    from tfacts.facts.unfolding import Step

_SETTINGS = {
    op_type: names.split()
    for op_types, names in {
        "AvgPool AvgPool3D MaxPool MaxPool3D": "ksize",
        "BatchFunction": "allowed_batch_sizes batch_timeout_micros enable_large_batch_splitting max_batch_size"
        " num_batch_threads",
        "BatchMatMul BatchMatMulV2 BatchMatMulV3": "adj_x adj_y",
        "Cumsum": "exclusive reverse",
        "DenseBincount": "binary_output",
        "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3": "is_training",
        "GatherV2 ResourceGather": "batch_dims",
        "MatMul": "transpose_a transpose_b",
        "OneHot Pack Unpack": "axis",
        "ParseExample": "Nsparse",
        "ParseExampleV2": "num_sparse",
        "ReverseSequence": "batch_dim seq_dim",
        "Squeeze": "squeeze_dims",
        "StridedSlice": "begin_mask",
        "StringNGrams": "pad_width",
    }.items()
    for op_type in op_types.split()
}


def step_nodes(ids: Numbering, op_types: Container[str]) -> Iterator[tuple[Step, Node]]:
    """The steps of these types, each as inference sees it."""
    wanted = {name: type for name in ids.by_name if (type := short_kind(name)) in op_types}
    state = State()
    for step in unfolding_of(ids).steps:
        if step.op.name in wanted:
            operands = [step.activation.context.tensors.get(value, UNKNOWN) for value in step.operands]
            yield step, Node(step.op, wanted[step.op.name], operands, step.results, state)


def step_setting(ids: Numbering) -> Iterable[Row]:
    from tfacts.inference.control_flow import merged_operands

    limit = LARGEST_NUMBER // 2 + 1
    for step, node in step_nodes(ids, _SETTINGS):
        if node.type == "BatchFunction":
            yield step.point, "merged", 0, merged_operands(step.op)
        for name in _SETTINGS[node.type]:
            with suppress(NotInferred):
                text = node.attribute(name)
                for index, each in enumerate(as_array(text) if text.startswith("[") else [text]):
                    if (value := {"false": 0, "true": 1}.get(each, as_integer(each))) is not None:
                        yield step.point, name, index, max(-limit, min(value, limit))


def einsum_label(ids: Numbering) -> Iterable[Row]:
    from tfacts.inference.transfers.einsum import einsum_axes

    for step, node in step_nodes(ids, ["Einsum"]):
        with suppress(NotInferred):
            if axes := einsum_axes(node.string("equation"), tuple(each.rank for each in node.operands)):
                for index, labels in enumerate((axes.result, *axes.operands), -1):
                    yield from ((step.point, index, axis, str(label)) for axis, label in enumerate(labels))


def _slices(ids: Numbering) -> Iterator[tuple[Step, int, int, AxisSlice, Size]]:
    """Each axis of each operand, with the axis of the result that it becomes, and its size."""
    for step, node in step_nodes(ids, ["StridedSlice"]):
        with suppress(NotInferred, Conflict):
            shape, to = node.ranked(0), 0
            for each in axis_slices(node, len(shape)):
                if each.axis is not None:
                    yield step, each.axis, to, each, shape[each.axis]
                to += not each.is_shrunk


def _taken(cut: AxisSlice, size: Size) -> str:
    if cut.is_shrunk:
        return "first" if cut.begin == 0 else "index"
    if cut.is_whole(size):
        return "whole"
    if cut.length(size) == size:
        return "reversed"
    is_from_start = cut._replace(end=AxisSlice(0).end).is_whole(size)
    return "prefix" if is_from_start and not (isinstance(cut.end, int) and cut.end < 2) else "part"


def sliced_axis(ids: Numbering) -> Iterable[Row]:
    return [(step.point, axis, to, _taken(cut, size)) for step, axis, to, cut, size in _slices(ids)]


def slice_bound(ids: Numbering) -> Iterable[Row]:
    return [
        (step.point, axis, unfolding_of(ids).spell(bound, step.activation))
        for step, axis, _, cut, _ in _slices(ids)
        for bound in (cut.begin, cut.end, cut.stride)
        if isinstance(bound, Polynomial)
    ]


TABLES = (step_setting, einsum_label, sliced_axis, slice_bound)
