"""Facts of what the attributes and bounds of the steps of merged requests say of their axes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from tfacts.facts.batching import unfolding_of
from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row
from tfacts.inference.node import Conflict, Node, NotInferred
from tfacts.inference.sizes import Polynomial, Size, divide_exactly, multiply, product
from tfacts.inference.state import State
from tfacts.inference.strided import AxisSlice, axis_slices
from tfacts.inference.tensors import UNKNOWN
from tfacts.ir.attributes import as_array, as_integer
from tfacts.ir.structure import kind_of

if TYPE_CHECKING:
    from tfacts.facts.unfolding import Step

_SETTINGS = {
    op_type: names.split()
    for op_types, names in {
        "AvgPool AvgPool3D MaxPool MaxPool3D": "ksize",
        "BatchFunction": "allowed_batch_sizes batch_timeout_micros enable_large_batch_splitting max_batch_size"
        " num_batch_threads",
        "BatchMatMul BatchMatMulV2 BatchMatMulV3": "adj_x adj_y",
        "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3": "is_training",
        "GatherV2 ResourceGather": "batch_dims",
        "MatMul": "transpose_a transpose_b",
        "OneHot Pack Unpack": "axis",
        "ParseExample": "Nsparse",
        "ParseExampleV2": "num_sparse",
        "ReverseSequence": "batch_dim seq_dim",
        "Squeeze": "squeeze_dims",
    }.items()
    for op_type in op_types.split()
}
_MOST_STRIDES = 16  # for one size of a dimension


def _nodes(ids: Numbering, op_types: Container[str]) -> Iterator[tuple[Step, Node]]:
    wanted = {name: type for name in ids.by_name if (type := kind_of(name).removeprefix("tf.")) in op_types}
    state = State()
    for step in unfolding_of(ids).steps:
        if step.op.name in wanted:
            operands = [step.activation.context.tensors.get(value, UNKNOWN) for value in step.operands]
            yield step, Node(step.op, wanted[step.op.name], operands, step.results, state)


def step_setting(ids: Numbering) -> Iterable[Row]:
    from tfacts.inference.control_flow import merged_operands

    limit = LARGEST_NUMBER // 2 + 1
    for step, node in _nodes(ids, _SETTINGS):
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

    for step, node in _nodes(ids, ["Einsum"]):
        with suppress(NotInferred):
            if axes := einsum_axes(node.string("equation"), tuple(each.rank for each in node.operands)):
                for index, labels in enumerate((axes.result, *axes.operands), -1):
                    yield from ((step.point, index, axis, str(label)) for axis, label in enumerate(labels))


def _slices(ids: Numbering) -> Iterator[tuple[Step, int, int, AxisSlice, Size]]:
    """Each axis of each operand, with the axis of the result that it becomes, and its size."""
    for step, node in _nodes(ids, ["StridedSlice"]):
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


def reshaped_rows(ids: Numbering) -> Iterable[Row]:
    """A stride that one reshape gives to a dimension is tried for the later ones."""
    strides: defaultdict[Size, dict[Size, None]] = defaultdict(dict)
    for step, node in _nodes(ids, ["Reshape"]):
        if not node.operands or not node.results:
            continue
        batch = step.activation.batch
        before, after = node[0].shape or (), step.activation.context.tensors.get(node.results[0], UNKNOWN).shape or ()
        for axis, factor in _multiples(before, batch):
            for stride in {1: None, factor: None, **strides[factor]}:
                distance = multiply(stride, product(before[axis + 1 :]))
                for to, to_factor in _multiples(after, batch):
                    to_stride = divide_exactly(distance, product(after[to + 1 :]))
                    if divide_exactly(to_factor, to_stride) is not None:
                        if len(strides[to_factor]) < _MOST_STRIDES:
                            strides[to_factor][to_stride] = None
                        layouts = _layout(ids, step, factor, stride), _layout(ids, step, to_factor, to_stride)
                        yield step.point, axis, layouts[0], to, layouts[1]


def _multiples(shape: tuple[Size, ...], batch: Size) -> Sequence[tuple[int, Size]]:
    """The first axis whose size is a multiple of the batch size, if there is one, and the factor."""
    factors = ((axis, divide_exactly(size, batch)) for axis, size in enumerate(shape) if isinstance(size, Polynomial))
    return [(axis, factor) for axis, factor in factors if factor is not None][:1]


def _layout(ids: Numbering, step: Step, factor: Size, stride: Size) -> str:
    return "plain" if factor == 1 else unfolding_of(ids).spell(stride, step.activation)


TABLES = (step_setting, einsum_label, sliced_axis, slice_bound, reshaped_rows)
