"""Facts of the steps and values of merged requests, with the sizes that inference finds for them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from tfacts.facts.checkpoint import restored_shapes
from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row, shared
from tfacts.inference.sizes import Polynomial, divide_exactly, subtract
from tfacts.inference.tensors import shape_text
from tfacts.ir.core import Operation, Value
from tfacts.ir.structure import kind_of

if TYPE_CHECKING:
    from tfacts.facts.unfolding import Activation, Step, Unfolding


@shared
def unfolding_of(ids: Numbering) -> Unfolding:
    from tfacts.facts.unfolding import Unfolding
    from tfacts.inference.run import infer

    return Unfolding(ids.module.root, infer(ids.module, restored_shapes(ids), merged=True, symbols=ids.symbols))


def entry_activation(ids: Numbering) -> Iterable[Row]:
    return [(ids.ops[entry], root.number) for entry, root in unfolding_of(ids).roots.items()]


def step_op(ids: Numbering) -> Iterable[Row]:
    return [(step.point, ids.ops[step.op], step.activation.number) for step in unfolding_of(ids).steps]


def step_kind(ids: Numbering) -> Iterable[Row]:
    return [(step.point, kind_of(step.op.name)) for step in unfolding_of(ids).steps]


def _step_points(ids: Numbering, values: Callable[[Step], Iterable[Value]]) -> Iterable[Row]:
    return [
        (step.point, index, step.activation.points[value])
        for step in unfolding_of(ids).steps
        for index, value in enumerate(values(step))
        if value in step.activation.points
    ]


def step_operand(ids: Numbering) -> Iterable[Row]:
    return _step_points(ids, lambda step: step.operands)


def step_result(ids: Numbering) -> Iterable[Row]:
    return _step_points(ids, lambda step: step.results)


def step_callee(ids: Numbering) -> Iterable[Row]:
    return [(step.point, callee.number) for step in unfolding_of(ids).steps for callee in step.callees]


def step_demand(ids: Numbering) -> Iterable[Row]:
    for step in unfolding_of(ids).steps:
        for dimension, sizes in step.activation.context.demands.get(step.op, ()):
            if Polynomial.of(dimension) == step.activation.batch:
                yield step.point, " or ".join(map(str, sizes))


def value_point(ids: Numbering) -> Iterable[Row]:
    return [
        (each.number, ids.values[value], point)
        for each in unfolding_of(ids).activations
        for value, point in each.points.items()
    ]


def point_source(ids: Numbering) -> Iterable[Row]:
    for each in unfolding_of(ids).activations:
        for value, point in each.points.items():
            owner = value.owner if isinstance(value.owner, Operation) else value.owner.owner
            yield point, ids.ops[(each.caller if owner is each.context.function else owner) or each.context.function]


def input_point(ids: Numbering) -> Iterable[Row]:
    inputs = unfolding_of(ids).inputs.items()
    return [(point, "" if not shape or shape[0] is None else str(shape[0])) for point, (_, shape) in inputs]


def point_shape(ids: Numbering) -> Iterable[Row]:
    spell = cache(shape_text)
    return [(point, spell(tensor.shape)) for point, tensor, _ in unfolding_of(ids).values]


def point_rank(ids: Numbering) -> Iterable[Row]:
    return [(point, len(tensor.shape)) for point, tensor, _ in unfolding_of(ids).values if tensor.shape is not None]


def point_dim(ids: Numbering) -> Iterable[Row]:
    unfolding = unfolding_of(ids)
    return [
        (point, axis, unfolding.spell(size, activation))
        for point, tensor, activation in unfolding.values
        for axis, size in enumerate(tensor.shape or ())
        if size is not None
    ]


def point_element(ids: Numbering) -> Iterable[Row]:
    unfolding = unfolding_of(ids)
    return [
        (point, index, unfolding.spell(element, activation))
        for point, tensor, activation in unfolding.values
        if any(isinstance(element, Polynomial) for element in tensor.elements)
        for index, element in enumerate(tensor.listed or tensor.elements)
        if isinstance(element, Polynomial | int)
    ]


def point_integer(ids: Numbering) -> Iterable[Row]:
    return [
        (point, index, element)
        for point, tensor, _ in unfolding_of(ids).values
        if tensor.elements and tensor.rank in (0, 1)
        for index, element in enumerate(tensor.integers or ())
        if abs(element) <= LARGEST_NUMBER // 2
    ]


def known_elements(ids: Numbering) -> Iterable[Row]:
    return [
        (point,)
        for point, tensor, _ in unfolding_of(ids).values
        if tensor.shape is not None and (0 in tensor.shape or (tensor.elements and None not in tensor.elements))
    ]


def blank_list(ids: Numbering) -> Iterable[Row]:
    return [(point,) for point, tensor, _ in unfolding_of(ids).values if tensor.contents and tensor.contents.is_blank]


def _polynomials(ids: Numbering) -> Iterator[tuple[str, Polynomial, Activation]]:
    unfolding = unfolding_of(ids)
    found = {
        (size, activation.batch): activation
        for _, tensor, activation in unfolding.values
        for size in (*(tensor.shape or ()), *tensor.elements)
        if isinstance(size, Polynomial)
    }
    return ((unfolding.spell(size, activation), size, activation) for (size, _), activation in found.items())


def size_symbol(ids: Numbering) -> Iterable[Row]:
    for text, size, activation in _polynomials(ids):
        for symbol in size.symbols():
            is_given = symbol.name or Polynomial.of(symbol) == activation.batch
            yield text, unfolding_of(ids).symbol(symbol, activation), "input" if is_given else "computed"


def batch_multiple(ids: Numbering) -> Iterable[Row]:
    for text, size, activation in _polynomials(ids):
        if (factor := divide_exactly(size, activation.batch)) is not None:
            yield text, unfolding_of(ids).spell(factor, activation)


def size_successor(ids: Numbering) -> Iterable[Row]:
    return [(unfolding_of(ids).spell(subtract(size, 1), each), text) for text, size, each in _polynomials(ids)]


TABLES = (
    entry_activation,
    step_op,
    step_kind,
    step_operand,
    step_result,
    step_callee,
    step_demand,
    value_point,
    point_source,
    input_point,
    point_shape,
    point_rank,
    point_dim,
    point_element,
    point_integer,
    known_elements,
    blank_list,
    size_symbol,
    batch_multiple,
    size_successor,
)
