"""Facts of the shapes and sizes that a module states."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.attributes import as_array
from tfacts.ir.core import Value
from tfacts.ir.functions import argument_attributes
from tfacts.ir.structure import FUNCTIONS, data_results
from tfacts.ir.types import TensorType, as_tensor, element_count, element_type, held_tensor, without_reference

_STATIC_SHAPE = re.compile(r"#tf_type\.shape<((?:[0-9]{1,20}x?)*)>")
_NUMBER = re.compile(r"(complex<f|b?f|[su]?i)(1|2|4|8|16|32|64)>?")
_CLASSES = {"complex<f": "complex", "bf": "float", "f": "float"}

Shape = tuple[int, ...]


def _static(tensor: TensorType | None) -> Shape | None:
    if tensor is None or tensor.shape is None or None in tensor.shape:
        return None
    return tuple(size or 0 for size in tensor.shape)


def _recorded_shapes(attribute: str) -> list[Shape | None]:
    matches = map(_STATIC_SHAPE.fullmatch, as_array(attribute))
    return [tuple(map(int, re.findall("[0-9]+", each[1]))) if each else None for each in matches]


def _records(ids: Numbering) -> Iterator[tuple[list[Value], str]]:
    """Some values, and the attribute that lists their shapes."""
    for op in ids.ops:
        if "_output_shapes" in op.attributes:
            yield data_results(op), op.attributes["_output_shapes"]
    for function, _ in ids.named(FUNCTIONS.__contains__):
        if function.regions[0]:
            for argument, attributes in zip(function.body.arguments, argument_attributes(function), strict=False):
                if argument in ids.values and "tf._output_shapes" in attributes:
                    yield [argument], attributes["tf._output_shapes"]


def _shapes(ids: Numbering) -> dict[Value, Shape]:
    decode, of_type = cache(_recorded_shapes), {type: _static(as_tensor(type)) for type in ids.types}
    shapes = {
        value: shape
        for values, attribute in _records(ids)
        if len(values) == len(decode(attribute))
        for value, shape in zip(values, decode(attribute), strict=True)
        if shape is not None
    }
    return shapes | {value: shape for value in ids.values if (shape := of_type[value.type]) is not None}


def stated_shape(ids: Numbering) -> Iterable[Row]:
    spell = cache(lambda shape: str(list(shape)))
    return [(ids.values[value], spell(shape)) for value, shape in _shapes(ids).items()]


def shape_size(ids: Numbering) -> Iterable[Row]:
    for shape in dict.fromkeys([*_shapes(ids).values(), *(_static(held_tensor(type)) for type in ids.types)]):
        if shape is not None and element_count(shape) < 2**31:
            yield str(list(shape)), len(shape), element_count(shape)


def _ranked_types(ids: Numbering) -> Iterator[tuple[str, Sequence[int | None]]]:
    return ((type, tensor.shape) for type in ids.types if (tensor := as_tensor(type)) and tensor.shape is not None)


def tensor_rank(ids: Numbering) -> Iterable[Row]:
    return [(type, len(shape)) for type, shape in _ranked_types(ids)]


def tensor_dimension(ids: Numbering) -> Iterable[Row]:
    sizes = ((type, index, size) for type, shape in _ranked_types(ids) for index, size in enumerate(shape))
    return [(type, index, size) for type, index, size in sizes if size is not None and size < 2**31]


def numeric_type(ids: Numbering) -> Iterable[Row]:
    for type in ids.types:
        if as_tensor(type) and (number := _NUMBER.fullmatch(element_type(without_reference(type)))):
            bits = int(number[2])
            kind = "bool" if bits == 1 else _CLASSES.get(number[1], "integer")
            yield type, kind, (bits + 7) // 8 * (2 if kind == "complex" else 1)


TABLES = (stated_shape, shape_size, tensor_rank, tensor_dimension, numeric_type)
