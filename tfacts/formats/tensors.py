"""A TensorProto as an MLIR constant."""

from __future__ import annotations

import re
import struct
from itertools import islice
from math import prod

from tfacts.formats.dtypes import DATA_TYPES, DataType, element_type
from tfacts.formats.malformed import Malformed
from tfacts.formats.messages import Message
from tfacts.ir.attributes import quote_bytes
from tfacts.ir.text.dense import MOST_ELEMENTS, nest
from tfacts.ir.text.numbers import format_number

_MOST_PADDED_BYTES = 1 << 31  # This is the size limit of a protobuf.
_BIT_CODES = {"f": "I", "d": "Q"}


def sizes_of(tensor: Message) -> list[int]:
    return [dimension.size for dimension in tensor.tensor_shape.dim[:]]  # A slice is quicker to go through.


def has_known_shape(tensor: Message) -> bool:
    return not tensor.tensor_shape.unknown_rank and min(sizes_of(tensor), default=0) >= 0


def tensor_type(tensor: Message) -> str:
    sizes = "".join("?x" if size < 0 else f"{size}x" for size in sizes_of(tensor))
    return f"tensor<{sizes}{element_type(tensor.dtype)}>"


def content_fault(tensor: Message) -> str | None:
    """Why TensorFlow cannot make a tensor of this message, whose shape is known."""
    data_type, count = DATA_TYPES.get(tensor.dtype), prod(sizes_of(tensor))
    if data_type is None:
        return f"a constant has the type {element_type(tensor.dtype)}" if count else None
    if count and data_type.field == "string_val" and not _holds_strings(tensor.tensor_content, count):
        return f"a constant of type {tensor_type(tensor)} has bytes that are not so many strings"
    if count and data_type.code and (size := len(tensor.tensor_content)):
        wanted = count * struct.calcsize(data_type.code) * data_type.parts
        if size != wanted:
            return f"a constant of type {tensor_type(tensor)} has {size} bytes, not {wanted}"
    return None


def _holds_strings(content: bytes, count: int) -> bool:
    """Whether the bytes are none, or so many lengths as varints and then just the texts."""
    lengths = [
        match[0] for match in islice(re.finditer(rb"[\x80-\xff]{0,4}[\0-\x7f]", content), min(count, len(content)))
    ]
    texts = sum((byte & 0x7F) << 7 * place for length in lengths for place, byte in enumerate(length))
    return not content or (len(lengths) == count and sum(map(len, lengths)) + texts == len(content))


def is_large(tensor: Message) -> bool:
    """A constant of one repeated value is small, whatever its shape."""
    return prod(sizes_of(tensor)) > MOST_ELEMENTS and not _is_splat(tensor)


def _is_splat(tensor: Message) -> bool:
    data_type = DATA_TYPES.get(tensor.dtype)
    return data_type is not None and bool(data_type.code) and len(getattr(tensor, data_type.field)) == data_type.parts


def format_elements(tensor: Message) -> str:
    """The constant without its type."""
    try:
        return _dense(tensor) if has_known_shape(tensor) and not content_fault(tensor) else _opaque(tensor)
    except Malformed:
        return _opaque(tensor)


def _dense(tensor: Message) -> str:
    data_type, sizes = DATA_TYPES.get(tensor.dtype), sizes_of(tensor)
    if data_type is None or not data_type.field or (not data_type.code and tensor.tensor_content):
        return _opaque(tensor)
    count = prod(sizes)
    if count == 0:
        return "dense<>"
    if not data_type.code:
        return _strings(tensor, sizes)
    width = struct.calcsize(data_type.code) * data_type.parts
    data = tensor_bytes(tensor)
    if len(data) == width or data[width:] == data[:-width]:
        return f"dense<{_numbers(data[:width], data_type)[0]}>"
    if count > MOST_ELEMENTS and data_type.element != "i1":  # MLIR's releases differ in how they pack bits
        return f'dense<"0x{data.hex().upper()}">'
    return f"dense<{nest(_numbers(data, data_type), sizes)}>"


def _opaque(tensor: Message) -> str:
    """TensorFlow's form for what MLIR cannot spell: the message as text, in hexadecimal."""
    from google.protobuf import text_format

    text = f"tftensor${text_format.MessageToString(tensor, as_one_line=True, as_utf8=False)}"
    return f'#tf_type<tensor_proto : "0x{text.encode().hex().upper()}">'


def _strings(tensor: Message, sizes: list[int]) -> str:
    count = prod(sizes)
    elements = [quote_bytes(value) for value in tensor.string_val[:count]] or ['""']
    if len(set(elements)) == 1:
        # Alone, such a string would be read as hexadecimal data.
        return _opaque(tensor) if elements[0].startswith('"0x') else f"dense<{elements[0]}>"
    _check_padding(count * 8)
    return f"dense<{nest(elements + elements[-1:] * (count - len(elements)), sizes)}>"


def tensor_bytes(tensor: Message) -> bytes:
    """The bytes of all the elements, or of one that stands for all. A list that stops early repeats its last value."""
    data: bytes = tensor.tensor_content
    if data:
        return data
    data_type, count = DATA_TYPES[tensor.dtype], prod(sizes_of(tensor))
    width = struct.calcsize(data_type.code) * data_type.parts
    values = getattr(tensor, data_type.field)[: count * data_type.parts]
    try:
        data = struct.pack(f"<{len(values)}{data_type.code}", *values) or bytes(width)
    except struct.error:
        raise Malformed(f"a constant has a value that does not fit in {data_type.element}") from None
    if len(data) % width:
        raise Malformed("a complex constant lacks an imaginary part")
    if len(data) == width:
        return data
    _check_padding(count * width)
    return data + data[-width:] * (count - len(data) // width)


def _check_padding(size: int) -> None:
    if size > _MOST_PADDED_BYTES:
        raise Malformed("a constant is too large to be written out")


def _numbers(data: bytes, data_type: DataType) -> list[str]:
    part = data_type.element.removeprefix("complex<").removesuffix(">")
    code = _BIT_CODES.get(data_type.code, data_type.code)
    values = [value for (value,) in struct.iter_unpack(f"<{code}", data)]
    texts = [format_number(f"0x{value:X}" if "f" in part else str(int(value)), part) for value in values]
    return texts if data_type.parts == 1 else [f"({a},{b})" for a, b in zip(texts[::2], texts[1::2], strict=True)]
