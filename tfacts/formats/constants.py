"""Makes and reads the attribute of a constant. A large one stays a TensorProto, and never becomes text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tfacts.formats.dtypes import type_number
from tfacts.formats.messages import Message, new_message
from tfacts.formats.tensors import format_elements, is_large, tensor_type
from tfacts.ir.attributes import DEFERRED_CONSTANT, deferred_constant
from tfacts.ir.core import Module


@dataclass(frozen=True, eq=False)
class HeldTensor:
    """One of `Module.constants`. Its message is never edited."""

    tensor: Message

    def __call__(self) -> str:
        return format_elements(self.tensor)


def new_tensor(element: str, shape: Sequence[int], content: bytes | Iterable[bytes]) -> Message:
    """A TensorProto of these little-endian bytes, or of these strings."""
    tensor = new_message("TensorProto")
    tensor.dtype = type_number(element)
    tensor.tensor_shape.SetInParent()
    for size in shape:
        tensor.tensor_shape.dim.add(size=size)
    if isinstance(content, bytes):
        tensor.tensor_content = content
    else:
        tensor.string_val.extend(content)
    return tensor


def add_constant(module: Module, tensor: Message) -> str:
    """The attribute that stands for the tensor in this module."""
    if not is_large(tensor):
        return f"{format_elements(tensor)} : {tensor_type(tensor)}"
    assert isinstance(module.constants, list)
    module.constants.append(HeldTensor(tensor))
    return f"{deferred_constant(len(module.constants) - 1)} : {tensor_type(tensor)}"


def held_constant(module: Module, attribute: str) -> Message | None:
    """The message of a large constant, which must not be edited. None if the attribute spells its elements."""
    if not (match := DEFERRED_CONSTANT.match(attribute)):
        return None
    held = module.constants[int(match[1])]
    if isinstance(held, HeldTensor) and attribute[match.end() :] == f" : {tensor_type(held.tensor)}":
        return held.tensor
    return None
