"""Facts of the constants that hold NaN."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterable
from typing import Any

from tfacts.facts.numbering import Numbering, Row
from tfacts.formats.nan import has_nan, is_nan, number_width
from tfacts.ir.attributes import DEFERRED_CONSTANT
from tfacts.ir.core import Module
from tfacts.ir.dense import Dense, as_dense

_BITS = re.compile("0x[0-9A-Fa-f]+")  # MLIR spells what is not finite by its bits.


def nan_constant(ids: Numbering) -> Iterable[Row]:
    def extent(text: str) -> str | None:
        constant = as_dense(text) if "0x" in text or "\0" in text else None
        return _nan_extent(constant, ids.module) if constant and number_width(constant.type) else None

    return ids.decoded("value", extent)


def _nan_extent(constant: Dense, module: Module) -> str | None:
    # A large constant is read from its message, since spelling it out takes several times its size.
    if DEFERRED_CONSTANT.match(constant.text):
        from tfacts.formats.constants import held_constant  # loads protobuf

        if (tensor := held_constant(module, constant.text)) is not None:
            return _extent_in(_stored_bytes(tensor), constant.type)
    contents = constant.contents(module)
    if isinstance(contents, bytes):
        return _extent_in(contents, constant.type)
    if any(is_nan(int(bits, 16), constant.type) for bits in _BITS.findall(contents)):
        return "some" if contents.startswith("[") else "all"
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
