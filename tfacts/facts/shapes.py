"""Facts of the shapes that a module states, and of how many elements of what kind its values have."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache

from tfacts.facts.inferred import known_shapes
from tfacts.facts.inferred_types import inferred_type
from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row
from tfacts.inference.stated import recorded_shapes
from tfacts.inference.tensors import Shape, shape_text
from tfacts.ir.core import Value
from tfacts.ir.functions import argument_attributes
from tfacts.ir.structure import FUNCTIONS, data_results
from tfacts.ir.types import TensorType, as_tensor, element_count, element_type, without_reference

_NUMBER = re.compile(r"(complex<f|b?f|[su]?i)(1|2|4|8|16|32|64)>?")
_CLASSES = {"complex<f": "complex", "bf": "float", "f": "float"}


def _records(ids: Numbering) -> Iterator[tuple[list[Value], str]]:
    """Some values, and the attribute that lists their shapes."""
    for op in ids.ops:
        if "_output_shapes" in op.shared_attributes:
            yield data_results(op), op.shared_attributes["_output_shapes"]
    for function, _ in ids.named(FUNCTIONS.__contains__):
        if function.regions[0]:
            for argument, attributes in zip(function.body.arguments, argument_attributes(function), strict=False):
                if argument in ids.values and "tf._output_shapes" in attributes:
                    yield [argument], attributes["tf._output_shapes"]


def _is_fixed(shape: Shape) -> bool:
    return shape is not None and all(isinstance(size, int) for size in shape)


def exported_shapes(ids: Numbering) -> dict[Value, Shape]:
    """The shapes that the exporter recorded, whole or not."""
    return {
        value: shape
        for values, attribute in _records(ids)
        if len(values) == len(recorded_shapes(attribute))
        for value, shape in zip(values, recorded_shapes(attribute), strict=True)
    }


def _stated_shapes(ids: Numbering) -> dict[Value, Shape]:
    shapes = {value: shape for value, shape in exported_shapes(ids).items() if _is_fixed(shape)}
    of_type = {type: tensor.shape for type in ids.types if (tensor := as_tensor(type)) and _is_fixed(tensor.shape)}
    return shapes | {value: of_type[value.type] for value in ids.values if value.type in of_type}


def _elements(shape: Shape) -> int | None:
    """None unless the shape is fixed, and the number fits in a fact."""
    count = element_count(size for size in shape or () if isinstance(size, int))
    return count if _is_fixed(shape) and count <= LARGEST_NUMBER else None


def stated_shape(ids: Numbering) -> Iterable[Row]:
    spell = cache(shape_text)
    return [(ids.values[value], spell(shape)) for value, shape in _stated_shapes(ids).items()]


def shape_size(ids: Numbering) -> Iterable[Row]:
    for shape in dict.fromkeys(_stated_shapes(ids).values()):
        if (count := _elements(shape)) is not None:
            yield shape_text(shape), len(shape or ()), count


def value_elements(ids: Numbering) -> Iterable[Row]:
    count_of = cache(_elements)
    counts = ((ids.values[value], count_of(shape)) for value, shape in known_shapes(ids).items())
    return [(value, count) for value, count in counts if count is not None]


def _static_types(ids: Numbering) -> dict[str, TensorType]:
    types = dict.fromkeys([*ids.types, *(str(type) for _, type in inferred_type(ids))])
    return {type: tensor for type in types if (tensor := as_tensor(type)) and _is_fixed(tensor.shape)}


def static_type(ids: Numbering) -> Iterable[Row]:
    return [(type,) for type in _static_types(ids)]


def static_contents(ids: Numbering) -> Iterable[Row]:
    for type, tensor in _static_types(ids).items():
        yield type, f"{element_count(size or 0 for size in tensor.shape or ())}x{tensor.element}"


def numeric_type(ids: Numbering) -> Iterable[Row]:
    for type in ids.types:
        if as_tensor(type) and (number := _NUMBER.fullmatch(element_type(without_reference(type)))):
            bits = int(number[2])
            kind = "bool" if bits == 1 else _CLASSES.get(number[1], "integer")
            yield type, kind, (bits + 7) // 8 * (2 if kind == "complex" else 1)


TABLES = (stated_shape, shape_size, value_elements, static_type, static_contents, numeric_type)
