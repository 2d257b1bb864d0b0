"""Facts of where inference finds that shapes do not fit, and of the shapes that signatures really return."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from tfacts.facts.inferred import fetched_shapes, inference_of
from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row
from tfacts.facts.shapes import exported_shapes
from tfacts.inference.sizes import Polynomial, Size
from tfacts.inference.tensors import UNKNOWN, shape_text
from tfacts.ir.core import Operation
from tfacts.ir.structure import data_operands

if TYPE_CHECKING:
    from tfacts.inference.contexts import Context

_MOST_OPERANDS = 4


def _operand_shapes(context: Context, op: Operation) -> list[str]:
    return [shape_text(context.tensors.get(value, UNKNOWN).shape) for value in data_operands(op)]


def _with_shapes(reason: str, shapes: Sequence[str]) -> str:
    """A reason that names no shape gets those of the operands."""
    if "[" in reason or not shapes:
        return reason
    listed = ", ".join(shapes[:_MOST_OPERANDS]) + ", ..." * (len(shapes) > _MOST_OPERANDS)
    return f"{reason} (it is given {listed})"


def shape_conflict(ids: Numbering) -> Iterable[Row]:
    return [
        (number, ids.ops[op], _with_shapes(reason, _operand_shapes(context, op)))
        for context, number in inference_of(ids).contexts.items()
        for op, reason in context.conflicts.items()
        if op not in context.dead
    ]


def size_demand(ids: Numbering) -> Iterable[Row]:
    return [
        (number, ids.ops[op], dimension.name, dimension.axis, " or ".join(map(str, sorted(sizes))), size)
        for context, number in inference_of(ids).contexts.items()
        for op, demands in context.demands.items()
        if op not in context.dead
        for dimension, sizes in demands
        for size in sizes
        if size <= LARGEST_NUMBER
    ]


def _recorded(ids: Numbering) -> list[tuple[int, tuple[Size, ...]]]:
    ops = [op for context in inference_of(ids).contexts for op in (*context.conflicts, *context.demands)]
    shapes = exported_shapes(ids) if ops else {}
    values = dict.fromkeys(value for op in ops for value in (*op.operands, *op.results))
    return [(ids.values[value], shape) for value in values if (shape := shapes.get(value)) is not None]


def recorded_rank(ids: Numbering) -> Iterable[Row]:
    return [(value, len(shape)) for value, shape in _recorded(ids)]


def recorded_dim(ids: Numbering) -> Iterable[Row]:
    return [
        (value, axis, size)
        for value, shape in _recorded(ids)
        for axis, size in enumerate(shape)
        if isinstance(size, int) and size <= LARGEST_NUMBER
    ]


def entered_loop(ids: Numbering) -> Iterable[Row]:
    contexts = inference_of(ids).contexts.items()
    return sorted((number, ids.ops[op]) for context, number in contexts for op in context.entered_loops)


def _output_sizes(ids: Numbering) -> Iterator[tuple[int, str, int, Size]]:
    return ((entry, key, axis, size) for entry, _, key, shape in fetched_shapes(ids) for axis, size in enumerate(shape))


def output_shape(ids: Numbering) -> Iterable[Row]:
    return [(entry, key, shape_text(shape), len(shape)) for entry, _, key, shape in fetched_shapes(ids)]


def output_dimension(ids: Numbering) -> Iterable[Row]:
    sizes = _output_sizes(ids)
    return [
        (entry, key, axis, size) for entry, key, axis, size in sizes if isinstance(size, int) and size <= LARGEST_NUMBER
    ]


def output_varies(ids: Numbering) -> Iterable[Row]:
    return [
        (entry, key, axis, symbol.name)
        for entry, key, axis, size in _output_sizes(ids)
        if isinstance(size, Polynomial) and size.is_of_inputs
        for symbol in size.symbols()
    ]


TABLES = (
    shape_conflict,
    size_demand,
    recorded_rank,
    recorded_dim,
    entered_loop,
    output_shape,
    output_dimension,
    output_varies,
)
