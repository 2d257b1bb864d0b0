"""TensorFlow's `DataType` numbers, as element types and as the bytes of a tensor."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from tfacts.formats.malformed import Malformed
from tfacts.ir.types import dereference, reference_to

REFERENCE_OFFSET = 100


class DataType(NamedTuple):
    element: str
    field: str = ""  # of a TensorProto, for values that are not in `tensor_content`
    code: str = ""  # for `struct`; empty if MLIR has no dense constants of this type
    parts: int = 1  # numbers in one element


DATA_TYPES = {
    1: DataType("f32", "float_val", "f"),
    2: DataType("f64", "double_val", "d"),
    3: DataType("i32", "int_val", "i"),
    4: DataType("ui8", "int_val", "B"),
    5: DataType("i16", "int_val", "h"),
    6: DataType("i8", "int_val", "b"),
    7: DataType("!tf_type.string", "string_val"),
    8: DataType("complex<f32>", "scomplex_val", "f", parts=2),
    9: DataType("i64", "int64_val", "q"),
    10: DataType("i1", "bool_val", "?"),
    11: DataType("!tf_type.qint8"),
    12: DataType("!tf_type.quint8"),
    13: DataType("!tf_type.qint32"),
    14: DataType("bf16", "half_val", "H"),
    15: DataType("!tf_type.qint16"),
    16: DataType("!tf_type.quint16"),
    17: DataType("ui16", "int_val", "H"),
    18: DataType("complex<f64>", "dcomplex_val", "d", parts=2),
    19: DataType("f16", "half_val", "H"),
    20: DataType("!tf_type.resource"),
    21: DataType("!tf_type.variant"),
    22: DataType("ui32", "uint32_val", "I"),
    23: DataType("ui64", "uint64_val", "Q"),
    24: DataType("f8E5M2"),
    25: DataType("f8E4M3FN"),
    26: DataType("f8E4M3FNUZ"),
    27: DataType("f8E4M3B11FNUZ"),
    28: DataType("f8E5M2FNUZ"),
    29: DataType("i4"),
    30: DataType("ui4"),
    31: DataType("i2"),
    32: DataType("ui2"),
    33: DataType("f4E2M1FN"),
}
_PREFIXES = {"f": "float", "bf": "bfloat", "i": "int", "ui": "uint"}
_NAMES = {"i1": "bool", "complex<f32>": "complex64", "complex<f64>": "complex128", "none": ""}


def dtype_name(element: str) -> str:
    """TensorFlow's Python name for an element type, or for what a reference holds. It is empty for `DT_INVALID`."""
    plain = dereference(element)
    if plain not in _NAMES and (sized := re.fullmatch(r"(b?f|u?i)([0-9]+)(\w*)", plain)):
        return f"{_PREFIXES[sized[1]]}{sized[2]}{sized[3] and '_'}{sized[3].lower()}"
    return _NAMES.get(plain, plain.removeprefix("!tf_type.").partition("<")[0])


@cache
def element_width(element: str) -> int | None:
    """The bytes of one element. TensorFlow gives a whole byte to a narrower one. Strings and handles have no width."""
    sized = re.fullmatch(r"(?:b?f|[su]?i|!tf_type\.qu?int|(complex<f))([0-9]{1,4})(?:E\w+|>)?", element)
    return (int(sized[2]) + 7) // 8 * (2 if sized[1] else 1) if sized else None


@cache
def type_number(element: str) -> int:
    """The inverse of `element_type`. What a resource or variant holds is not part of its number."""
    plain = element.partition("<")[0] if element.startswith("!") else element
    numbers = (0, *DATA_TYPES, *(number + REFERENCE_OFFSET for number in DATA_TYPES))
    for number in numbers:
        if element_type(number) == plain:
            return number
    raise Malformed(f"{element[:80]} is not a type or value of TensorFlow")


def element_type(number: int) -> str:
    if number in DATA_TYPES:
        return DATA_TYPES[number].element
    if number - REFERENCE_OFFSET in DATA_TYPES:
        return reference_to(DATA_TYPES[number - REFERENCE_OFFSET].element)
    if number == 0:  # DT_INVALID, which some ops use for "not set"
        return "none"
    return f"!tf_type.number{number & 0xFFFFFFFF}"  # A later release may have it.
