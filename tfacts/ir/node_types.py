"""The types of a graph node's values, from its op's definition and its attributes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from tfacts.ir.attributes import as_array, as_integer
from tfacts.ir.core import Attributes
from tfacts.ir.types import UNTYPED, as_tensor, reference_to
from tfacts.ops.registry import Argument, OpDef

ANY_SHAPE = "#tf_type.shape<*>"

_MOST_VALUES = 1 << 20
_ELEMENT_TYPE = re.compile(r"!tf_type\.\w+|complex<f\d+>|(?:u?i|b?f)\d\w*")
_SHAPE = re.compile(r"#tf_type\.shape<([0-9?x]*)>")


@lru_cache(maxsize=4096)
def tensor_of(element: str, shape: str | None = None) -> str:
    """A tensor type, ranked if `shape` is a `#tf_type.shape` that is."""
    if not _ELEMENT_TYPE.fullmatch(element) or element == UNTYPED:
        return UNTYPED
    sizes = _SHAPE.fullmatch(shape or "")
    return f"tensor<{'*x' if sizes is None else sizes[1] and sizes[1] + 'x'}{element}>"


def argument_types(arguments: Sequence[Argument], attributes: Attributes) -> list[list[str]] | None:
    """The types of each argument's values; None if the attributes do not say how many there are."""
    groups = []
    for argument in arguments:
        element = attributes.get(argument.type[1:], "") if argument.type.startswith("$") else argument.type
        count = as_integer(attributes.get(argument.repeats)) if argument.repeats else 1
        if count is None or not 0 <= count <= _MOST_VALUES or not element:
            return None
        elements = as_array(element) if element.startswith("[") else [element] * count
        groups.append([tensor_of(reference_to(each) if argument.is_reference else each) for each in elements])
    return groups


def result_types(op_type: str, definition: OpDef, attributes: Attributes) -> list[list[str]] | None:
    """As `argument_types`, with what constants, placeholders, variables and new lists state of their contents."""
    attributes = {**definition.defaults, **attributes}
    element, shape = attributes.get("dtype", ""), attributes.get("shape")
    if op_type == "Const" and as_tensor(type := attributes.get("value", "").rpartition("> : ")[2]):
        return [[type if not element or type.endswith((f"<{element}>", f"x{element}>")) else tensor_of(element)]]
    if op_type == "PlaceholderWithDefault" and shape == ANY_SHAPE:  # tf.saved_model.load goes by the record.
        shape = next(iter(as_array(attributes.get("_output_shapes"))), shape)
    if op_type in ("Placeholder", "PlaceholderWithDefault"):
        return [[tensor_of(element, shape)]]
    if op_type == "VariableV2":
        return [[tensor_of(reference_to(element), shape)]]
    if op_type == "VarHandleOp" and (held := tensor_of(element, shape)) != UNTYPED:
        return [[f"tensor<!tf_type.resource<{held}>>"]]
    if (
        op_type in ("EmptyTensorList", "TensorListReserve")
        and (held := tensor_of(attributes.get("element_dtype", ""))) != UNTYPED
    ):
        return [[f"tensor<!tf_type.variant<{held}>>"]]
    return argument_types(definition.outputs, attributes)
