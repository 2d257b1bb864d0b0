"""Facts of the shapes and indices that decide the buffer of a stack, list or array."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tfacts.facts.inferred import inference_of
from tfacts.facts.inferred_types import inferred_type
from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row, shared
from tfacts.inference.stated import as_shape, static
from tfacts.inference.tensors import UNKNOWN, Tensor
from tfacts.ir.core import Operation, Value
from tfacts.ir.dense import as_dense
from tfacts.ir.types import StatedShape, TensorType, as_tensor, contents_of, element_type, format_shape, with_shape
from tfacts.ops import traits

_SHAPE_OPERANDS = {
    "tf.EmptyTensorList": 0,
    "tf.TensorListFromTensor": 1,
    "tf.TensorListReserve": 0,
    "tf.TensorListScatter": 2,
    "tf.TensorListScatterV2": 2,
    "tf.TensorListSplit": 1,
}


class _Vector(NamedTuple):
    length: int
    lowest: int
    highest: int
    counts_up: bool


def _inferred(ids: Numbering, value: Value) -> Tensor:
    return inference_of(ids).tensors.get(value, UNKNOWN)


def _is_static(shape: StatedShape) -> bool:
    return shape is not None and None not in shape


def _list_element(ids: Numbering, op: Operation) -> tuple[StatedShape, str | None]:
    held = contents_of(op.results[0].type)
    if held and _is_static(held.shape):
        return held
    given = _inferred(ids, op.operands[_SHAPE_OPERANDS[op.name]])
    return static(given.integers) if given.rank == 1 else None, held.element if held else op.attributes.get(
        "element_dtype"
    )


def declared_element(ids: Numbering) -> Iterable[Row]:
    for op, number in ids.named(lambda name: name in _SHAPE_OPERANDS or name == "tf.TensorArrayV3"):
        if op.name == "tf.TensorArrayV3":
            shape, dtype = static(as_shape(op.attributes.get("element_shape", ""))), op.attributes.get("dtype")
        else:
            shape, dtype = _list_element(ids, op)
        if dtype and _is_static(shape):
            yield number, f"tensor<{format_shape(shape)}{dtype}>"


def _types_with_rows(ids: Numbering) -> Iterator[tuple[str, tuple[int | None, ...]]]:
    for type in dict.fromkeys([*ids.types, *(str(type) for _, type in inferred_type(ids))]):
        if shape := (as_tensor(type) or TensorType(None, "")).shape:
            yield type, shape


def row_type(ids: Numbering) -> Iterable[Row]:
    return [(type, with_shape(type, shape[1:])) for type, shape in _types_with_rows(ids) if _is_static(shape[1:])]


def leading_size(ids: Numbering) -> Iterable[Row]:
    return [(type, rows) for type, (rows, *_) in _types_with_rows(ids) if rows is not None and rows <= LARGEST_NUMBER]


def _listed(length: int, elements: Sequence[int]) -> _Vector:
    """One element may stand for all."""
    rises = len(elements) == length > 0 and all(after == before + 1 for before, after in pairwise(elements))
    return _Vector(length, min(elements, default=0), max(elements, default=0), rises)


def _vector(ids: Numbering, value: Value) -> _Vector | None:
    """Inference keeps only short vectors, so a long constant or range is read from its op."""
    tensor, op = _inferred(ids, value), value.owner
    if element_type(value.type) not in ("i32", "i64"):
        return None
    if tensor.rank == 1 and (integers := tensor.integers) is not None:
        return _listed(len(integers), integers)
    if tensor.rank == 1 and isinstance(tensor.element_count, int) and isinstance(tensor.splat, int):
        return _listed(tensor.element_count, [tensor.splat])
    if isinstance(op, Operation) and op.name == "tf.Range":
        match [_inferred(ids, each).splat for each in op.operands]:
            case [int(start), int(limit), 1] if start < limit:
                return _Vector(limit - start, start, limit - 1, True)
    if isinstance(op, Operation) and op.name == "tf.Const" and (dense := as_dense(op.attributes.get("value"))):
        elements = dense.elements(ids.module) if len(dense.shape) == 1 and dense.type in ("i32", "i64") else []
        return _listed(dense.shape[0], list(map(int, elements))) if elements else None
    return None


@shared
def _vectors(ids: Numbering) -> dict[int, _Vector]:
    users = ids.named(lambda name: {"on-list", "on-array"}.intersection(traits().get(name, ())))
    operands = dict.fromkeys(value for op, _ in users for value in op.operands if value in ids.values)
    vectors = ((ids.values[value], _vector(ids, value)) for value in operands)
    return {number: each for number, each in vectors if each and all(abs(part) < LARGEST_NUMBER for part in each)}


def integer_vector(ids: Numbering) -> Iterable[Row]:
    return [(value, each.length, each.lowest, each.highest) for value, each in _vectors(ids).items()]


def consecutive_integers(ids: Numbering) -> Iterable[Row]:
    return [(value,) for value, each in _vectors(ids).items() if each.counts_up]


TABLES = (declared_element, row_type, leading_size, integer_vector, consecutive_integers)
