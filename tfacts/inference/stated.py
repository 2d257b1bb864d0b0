"""The shapes that a module states: in types, in attributes, and in the `_output_shapes` that exporters record."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from tfacts.inference.tensors import Cell, Shape, Tensor
from tfacts.ir.attributes import as_array
from tfacts.ir.core import Operation, Value
from tfacts.ir.types import StatedShape, as_tensor, held_tensor, is_reference, is_resource

_SHAPE = re.compile(r"#tf_type\.shape<((?:(?:[0-9]{1,18}+|\?)x?)*+)>")


@lru_cache(maxsize=4096)
def as_shape(attribute: str) -> Shape:
    match = _SHAPE.fullmatch(attribute)
    return tuple(None if size == "?" else int(size) for size in re.findall(r"[0-9]+|\?", match[1])) if match else None


@lru_cache(maxsize=4096)
def recorded_shapes(attribute: str | None) -> tuple[Shape, ...]:
    return tuple(map(as_shape, as_array(attribute)))


def by_record(op: Operation, results: Sequence[Value]) -> list[Tensor]:
    """What the exporter recorded of the results. It is empty unless that is one shape for each."""
    recorded = recorded_shapes(op.shared_attributes.get("_output_shapes"))
    return list(map(Tensor, recorded)) if len(recorded) == len(results) else []


@lru_cache(maxsize=4096)
def type_shape(type: str) -> Shape:
    """The type of a reference gives only the shape that its variable starts with."""
    tensor = as_tensor(type)
    return tensor.shape if tensor and not is_reference(type) else None


def stated_shape(value: Value, is_old_graph: bool) -> Shape:
    """The shape of its type. In an old graph, a placeholder's empty shape stands for any."""
    shape = type_shape(value.type)
    return None if is_old_graph and shape == () and getattr(value.owner, "name", "") == "tfg.Placeholder" else shape


def static(shape: Shape) -> StatedShape:
    """As much of a shape as a type can state."""
    return None if shape is None else tuple(size if isinstance(size, int) and size >= 0 else None for size in shape)


def by_type(value: Value) -> Tensor:
    """What the type alone says of a value. A handle that states what it holds stands for a variable of its own."""
    held = held_tensor(value.type)
    if held is None or held.shape is None:
        return Tensor(type_shape(value.type))
    shape = type_shape(value.type) if is_resource(value.type) else held.shape
    return Tensor(shape, cells=frozenset([Cell(value, held.shape)]))
