"""Facts of how many bytes values and constants take."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tfacts.facts.inferred import inference_of, known_shapes
from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row
from tfacts.formats.dtypes import element_width
from tfacts.inference.tensors import UNKNOWN
from tfacts.ir.core import Module, Operation, Value
from tfacts.ir.dense import STRING_TYPE
from tfacts.ir.structure import kind_of
from tfacts.ir.types import as_tensor, element_count, element_type, without_reference


def kilobytes(size: int) -> int:
    return min(-(-size // 1000), LARGEST_NUMBER)


def stored_bytes(op: Operation, module: Module) -> int | None:
    """Of the tensor in the op's `value`, once it is loaded."""
    text = op.shared_attributes.get("value", "")
    tensor = as_tensor(text.rpartition("> : ")[2]) if "> : " in text else None
    if tensor is None or tensor.shape is None or None in tensor.shape:
        return None
    count = element_count(size or 0 for size in tensor.shape)
    if tensor.element == STRING_TYPE:
        from tfacts.formats.string_sizes import string_bytes

        return string_bytes(op, count, module)
    return None if (width := element_width(tensor.element)) is None else count * width


def _string_bytes(value: Value, count: int, ids: Numbering) -> int | None:
    elements = inference_of(ids).tensors.get(value, UNKNOWN).elements
    lengths = [len(each.encode("utf-8", "surrogateescape")) for each in elements if isinstance(each, str)]
    if lengths and len(lengths) == len(elements):
        return count // len(lengths) * sum(lengths)
    if isinstance(value.owner, Operation) and kind_of(value.owner.name) in ("tf.Const", "tf.HostConst"):
        return stored_bytes(value.owner, ids.module)
    return None


def _value_bytes(ids: Numbering) -> Iterator[tuple[int, int]]:
    for value, shape in known_shapes(ids).items():
        sizes = [size for size in shape if isinstance(size, int)]
        if len(sizes) == len(shape):
            element, count = element_type(without_reference(value.type)), element_count(sizes)
            if (width := element_width(element)) is not None:
                yield ids.values[value], count * width
            elif element == STRING_TYPE and (size := _string_bytes(value, count, ids)) is not None:
                yield ids.values[value], size


def value_bytes(ids: Numbering) -> Iterable[Row]:
    return [(value, min(size, LARGEST_NUMBER)) for value, size in _value_bytes(ids)]


def value_kilobytes(ids: Numbering) -> Iterable[Row]:
    return [(value, kilobytes(size)) for value, size in _value_bytes(ids)]


def constant_bytes(ids: Numbering) -> Iterable[Row]:
    sizes = ((group.numbers, stored_bytes(group.first, ids.module)) for group in ids.holding("value"))
    return sorted((each, min(size, LARGEST_NUMBER)) for numbers, size in sizes if size is not None for each in numbers)


TABLES = (value_bytes, value_kilobytes, constant_bytes)
