"""An MLIR constant as a TensorProto."""

from __future__ import annotations

import re
import struct

from google.protobuf import text_format

from tfacts.formats.constants import held_constant
from tfacts.formats.dtypes import DATA_TYPES, DataType, type_number
from tfacts.formats.malformed import Malformed
from tfacts.formats.messages import Message, new_message
from tfacts.ir.attributes import STRING, unquote
from tfacts.ir.core import Module
from tfacts.ir.text.dense import NUMBER
from tfacts.ir.types import as_tensor

_OPAQUE = re.compile(r'#tf_type<tensor_proto : "0x([0-9A-Fa-f]*)">')
_HEXADECIMAL = re.compile(r'dense<"0x([0-9A-Fa-f]*)">')


def as_bytes(literal: str) -> bytes:
    return unquote(literal).encode("utf-8", "surrogateescape")


def constant_tensor(module: Module, attribute: str) -> Message | None:
    """The message of any constant, which must not be edited. None if it has no such form."""
    if (tensor := held_constant(module, attribute)) is None:
        tensor = new_message("TensorProto")
        try:
            fill_tensor(tensor, module.with_constants(attribute))
        except (Malformed, ValueError, OverflowError, struct.error, text_format.ParseError):
            return None
    return tensor


def fill_tensor(tensor: Message, text: str) -> None:
    elements, _, type = text.rpartition(" : tensor<")
    if opaque := _OPAQUE.fullmatch(elements):
        text_format.Merge(bytes.fromhex(opaque[1]).decode().removeprefix("tftensor$"), tensor)
        return
    described = as_tensor(f"tensor<{type}")
    if described is None or described.shape is None or not elements.startswith("dense<"):
        raise Malformed("it is no dense constant")
    tensor.dtype = type_number(described.element)
    tensor.tensor_shape.SetInParent()
    for size in described.shape:
        tensor.tensor_shape.dim.add(size=size)
    data_type = DATA_TYPES.get(tensor.dtype)
    if data_type is None or not data_type.field:
        raise Malformed(f"a constant of {described.element} is only written if it was read from a protobuf")
    if not data_type.code:
        tensor.string_val.extend(map(as_bytes, re.findall(STRING, elements)))
        return
    hexadecimal = _HEXADECIMAL.fullmatch(elements)
    if hexadecimal and data_type.element == "i1":
        raise Malformed("MLIR's releases differ in how they pack booleans")
    numbers = () if hexadecimal else re.findall(f"{NUMBER}|true|false", elements)
    data = bytes.fromhex(hexadecimal[1]) if hexadecimal else b"".join(pack(each, data_type) for each in numbers)
    if len(data) > struct.calcsize(data_type.code) * data_type.parts:
        tensor.tensor_content = data
    else:  # A splat has one value for all elements.
        getattr(tensor, data_type.field).extend(value for (value,) in struct.iter_unpack(f"<{data_type.code}", data))


def pack(number: str, data_type: DataType) -> bytes:
    """One number, in the bytes that a tensor has for it."""
    if number in ("true", "false"):
        return bytes([number == "true"])
    if number.startswith("0x"):
        return int(number, 16).to_bytes(struct.calcsize(data_type.code), "little")
    if data_type.element == "bf16":
        bits = int.from_bytes(struct.pack("<f", float(number)), "little")
        return struct.pack("<H", bits + 0x7FFF + (bits >> 16 & 1) >> 16)
    code = "e" if data_type.element == "f16" else data_type.code
    return struct.pack(f"<{code}", float(number) if code in "efd" else int(number))
