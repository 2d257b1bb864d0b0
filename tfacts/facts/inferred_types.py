"""Facts of the types that would state what inference finds."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from tfacts.facts.inferred import fetched_shapes, inference_of
from tfacts.facts.numbering import Numbering, Row, shared
from tfacts.inference.contexts import Inference
from tfacts.inference.stated import static, type_shape
from tfacts.inference.tensors import Shape, Tensor, join_shapes, narrowed
from tfacts.ir.types import (
    StatedShape,
    as_tensor,
    container_kind,
    contents_of,
    format_shape,
    is_reference,
    shapes_agree,
    with_shape,
)

_TOO_LARGE = 10**18  # for a size in MLIR text


def _more_than(stated: StatedShape, shape: Shape) -> StatedShape:
    """Both shapes in one, if they agree and the second adds something."""
    found = static(shape)
    if found is None or not shapes_agree(stated, found) or any((size or 0) >= _TOO_LARGE for size in found):
        return None
    return both if (both := static(narrowed(stated, found))) != stated else None


@lru_cache(maxsize=4096)
def _narrower(type: str, shape: StatedShape) -> str | None:
    """The type of a reference states the variable's first shape, so it stays."""
    tensor = as_tensor(type)
    both = _more_than(tensor.shape, shape) if tensor and not is_reference(type) else None
    return None if both is None else with_shape(type, both)


@shared
def inferred_type(ids: Numbering) -> Iterable[Row]:
    types = ((value, _narrower(value.type, static(each.shape))) for value, each in inference_of(ids).tensors.items())
    return [(ids.values[value], type) for value, type in types if type]


def _held_shape(tensor: Tensor, inference: Inference) -> Shape:
    """That of a variable also covers its declared shape, which the type of its first handle states."""
    if held := tensor.contents:
        return static(held.declared) if held.is_blank else narrowed(static(held.items), static(held.declared))
    shape = inference.variables.read(tensor)
    for cell in tensor.cells:
        shape = join_shapes(shape, cell.declared)
    return shape


def inferred_contents(ids: Numbering) -> Iterable[Row]:
    inference = inference_of(ids)
    for value, tensor in inference.tensors.items():
        if (tensor.contents or tensor.cells) and container_kind(value.type):
            shape, stated = _held_shape(tensor, inference), contents_of(value.type)
            both = _more_than(stated.shape if stated else None, shape)
            if both is not None or stated is None:
                yield ids.values[value], format_shape(both)


def inferred_output(ids: Numbering) -> Iterable[Row]:
    for number, entry, key, shape in fetched_shapes(ids):
        spec = entry.outputs.get(key)
        if spec and spec.encoding == "dense" and (type := _narrower(spec.type, static(shape))):
            yield number, key, type


def contradicted_type(ids: Numbering) -> Iterable[Row]:
    return {
        (ids.values[value],): None
        for context in inference_of(ids).reached(untaken=True)
        for value, tensor in context.tensors.items()
        if (stated := type_shape(value.type)) is not None and not shapes_agree(static(stated), static(tensor.shape))
    }


def conflicting_op(ids: Numbering) -> Iterable[Row]:
    return {(ids.ops[op],): None for context in inference_of(ids).reached(untaken=True) for op in context.conflicts}


def examined_call(ids: Numbering) -> Iterable[Row]:
    calls = (each for context in inference_of(ids).reached(untaken=True) for each in context.calls(untaken=True))
    return {(ids.ops[op], ids.ops[callee.function]): None for op, callee in calls}


def type_part(ids: Numbering) -> Iterable[Row]:
    for type in dict.fromkeys([*ids.types, *(str(type) for _, type in inferred_type(ids))]):
        if (tensor := as_tensor(type)) and tensor.shape is not None:
            yield type, "rank", str(len(tensor.shape))
            yield from ((type, str(axis), str(size)) for axis, size in enumerate(tensor.shape) if size is not None)


def type_element(ids: Numbering) -> Iterable[Row]:
    for type in ids.types:
        if tensor := as_tensor(type):
            held = contents_of(type)
            yield type, container_kind(type) or tensor.element, held.element if held else ""


TABLES = (
    inferred_type,
    inferred_contents,
    inferred_output,
    contradicted_type,
    conflicting_op,
    examined_call,
    type_part,
    type_element,
)
