"""Facts of the numbers that say whether an id fits the tensor that it indexes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from tfacts.facts.assets import may_quote_asset, read_assets
from tfacts.facts.inferred import inference_of
from tfacts.facts.numbering import Numbering, Row
from tfacts.formats.vocabulary import value_bounds
from tfacts.inference.sizes import Size
from tfacts.inference.state import Store
from tfacts.inference.tensors import UNKNOWN, Element, Shape, Tensor
from tfacts.ir.attributes import as_array, as_integer
from tfacts.ir.core import Operation, Value
from tfacts.ir.dense import as_dense
from tfacts.ir.functions import enclosing_function
from tfacts.ir.structure import data_operands, kind_of
from tfacts.ir.types import element_count

_LIMIT = 10**9
_MOST_ELEMENTS = 5_000_000
_INFINITY = "0x7F800000"
_INTEGER_TYPES = ("i32", "i64")
_GATHERS = re.compile(r"tf\.(Gather|GatherV2|ResourceGather|SparseSegment(Sum|Mean|SqrtN)(WithNumSegments)?)")
_MAKES_IDS = re.compile(r"tf\.((LookupTableFind|StringToHashBucket).*|Bucketize|SparseCross)")
_RANKS = ("tf.ArgMax", "tf.ArgMin", "tf.TopKV2")


def _gathers(ids: Numbering) -> dict[Operation, int]:
    found = ids.named(lambda name: _GATHERS.fullmatch(kind_of(name)))
    return {op: number for op, number in found if len(data_operands(op)) > 1}


def _rows(op: Operation, tensors: Mapping[Value, Tensor], variables: Store) -> Size:
    gathered, _, *rest = (tensors.get(value, UNKNOWN) for value in data_operands(op))
    shape, axis = gathered.shape, rest[0].splat if rest and kind_of(op.name) == "tf.GatherV2" else 0
    if kind_of(op.name) == "tf.ResourceGather":
        shape = variables.read(gathered)
        axis = as_integer(op.attributes.get("batch_dims")) or 0
    return _size(shape, axis)


def _size(shape: Shape, axis: Element) -> Size:
    return shape[axis] if shape and isinstance(axis, int) and -len(shape) <= axis < len(shape) else None


def _are_small(*numbers: object) -> bool:
    return all(isinstance(each, int) and abs(each) < _LIMIT for each in numbers)


def _classes(op: Operation, tensors: Mapping[Value, Tensor]) -> Size:
    scores, axis, *_ = (tensors.get(value, UNKNOWN) for value in data_operands(op))
    return _size(scores.shape, -1 if kind_of(op.name) == "tf.TopKV2" else axis.splat)


def _in_contexts(
    ids: Numbering, ops: Iterable[Operation], measure: Callable[[Operation, Mapping[Value, Tensor]], Size]
) -> Iterable[Row]:
    by_function: dict[Operation | None, list[Operation]] = {}
    for op in ops:
        by_function.setdefault(enclosing_function(op) or op.parent, []).append(op)
    return [
        (number, ids.ops[op], size)
        for context, number in inference_of(ids).contexts.items()
        for op in by_function.get(context.function, ())
        if isinstance(size := measure(op, context.tensors), int) and _are_small(size)
    ]


def gathered_rows(ids: Numbering) -> Iterable[Row]:
    return _in_contexts(ids, _gathers(ids), lambda op, tensors: _rows(op, tensors, inference_of(ids).variables))


def ranked_classes(ids: Numbering) -> Iterable[Row]:
    found = ids.named(lambda name: kind_of(name) in _RANKS)
    return _in_contexts(ids, (op for op, _ in found if len(data_operands(op)) > 1), _classes)


def boundary_count(ids: Numbering) -> Iterable[Row]:
    found = ids.named(lambda name: kind_of(name) == "tf.Bucketize")
    return [
        (number, sum(not each.startswith(_INFINITY) for each in as_array(op.attributes.get("boundaries"))))
        for op, number in found
    ]


def context_integer(ids: Numbering) -> Iterable[Row]:
    if not _gathers(ids) or not any(
        ids.named(lambda name: _MAKES_IDS.fullmatch(kind_of(name)) or kind_of(name) in _RANKS)
    ):
        return []
    return [
        (number, ids.values[value], tensor.splat)
        for context, number in inference_of(ids).contexts.items()
        for value, tensor in context.tensors.items()
        if isinstance(tensor.splat, int) and _are_small(tensor.splat)
    ]


def constant_bounds(ids: Numbering) -> Iterable[Row]:
    """Decoding is slow, so other constants are not looked at."""
    value_types = ids.texts("value_dtype")
    indices = {data_operands(op)[1].owner for op in _gathers(ids)}
    for op, number in ids.named(lambda name: kind_of(name) == "tf.Const") if indices else ():
        constant = as_dense(op.shared_attributes.get("value")) if op in indices or value_types else None
        if constant and constant.type in _INTEGER_TYPES and (op in indices or constant.type in value_types):
            with suppress(ValueError):  # It is empty, or has an element that is no decimal integer.
                is_listed = 0 < element_count(constant.shape) <= _MOST_ELEMENTS
                elements = list(map(int, constant.elements(ids.module))) if is_listed else []
                if _are_small(*(bounds := (min(elements), max(elements)))):
                    yield number, *bounds


def vocabulary_bounds(ids: Numbering) -> Iterable[Row]:
    for filename, layout, bounds in read_assets(ids, value_bounds) if _gathers(ids) else ():
        if bounds and _are_small(*bounds) and may_quote_asset(ids, filename):
            yield filename, layout, *bounds


TABLES = (gathered_rows, ranked_classes, boundary_count, context_integer, constant_bounds, vocabulary_bounds)
