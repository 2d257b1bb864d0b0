"""Facts of the constants that hold NaN."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterable
from typing import Any

from tfacts.facts.numbering import Numbering, Row
from tfacts.formats.nan import has_nan, is_nan, number_width
from tfacts.formats.source import imported_as
from tfacts.ir.attributes import DEFERRED_CONSTANT
from tfacts.ir.core import Module, Operation
from tfacts.ir.types import element_type

_BITS = re.compile("0x[0-9A-Fa-f]+")  # MLIR spells what is not finite by its bits.
_BYTES = re.compile('dense<"0x((?:[0-9A-Fa-f]{2})*+)"')


def nan_constant(ids: Numbering) -> Iterable[Row]:
    for op, number in ids.ops.items():
        text = op.attributes.get("value", "")
        if text.startswith("dense<") and ("0x" in text or "\0" in text) and (extent := _nan_extent(op, ids.module)):
            yield number, extent


def _nan_extent(op: Operation, module: Module) -> str | None:
    text = op.attributes["value"]
    element = element_type(text.rpartition("> : ")[2])
    if not number_width(element):
        return None
    # A large constant is read from its message, since spelling it out takes several times its size.
    node = imported_as(op, "NodeDef")
    if node and DEFERRED_CONSTANT.match(text) and node.attributes.get("value") == text:
        return _extent_in(_stored_bytes(node.message.attr["value"].tensor), element)
    text = module.with_constants(text)
    if match := _BYTES.match(text):
        return _extent_in(bytes.fromhex(match[1]), element)
    if any(is_nan(int(bits, 16), element) for bits in _BITS.findall(text.rpartition("> : ")[0])):
        return "some" if text.startswith("dense<[") else "all"
    return None


def _extent_in(data: bytes, element: str) -> str | None:
    if not has_nan(data, element):
        return None
    width = number_width(element)
    return "all" if data.startswith(memoryview(data)[width:]) else "some"


def _stored_bytes(tensor: Any) -> bytes:
    from tfacts.formats.dtypes import DATA_TYPES  # loads protobuf

    data_type = DATA_TYPES[tensor.dtype]
    values = getattr(tensor, data_type.field)
    # The field of a 16-bit number is wider than its bits.
    listed = [bits & 0xFFFF for bits in values] if data_type.code == "H" else values
    return tensor.tensor_content or struct.pack(f"<{len(listed)}{data_type.code}", *listed)


TABLES = (nan_constant,)
