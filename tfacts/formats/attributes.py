"""An AttrValue as an MLIR attribute."""

from __future__ import annotations

import struct
import sys
from collections.abc import Callable, Mapping

from tfacts.formats.dtypes import element_type
from tfacts.formats.messages import Message
from tfacts.formats.tensors import format_elements, is_large, tensor_type
from tfacts.ir.attributes import UNIT, format_array, format_dictionary, format_symbol, quote, quote_bytes
from tfacts.ir.text.numbers import format_number


def format_shape(shape: Message) -> str:
    sizes = "x".join("?" if dimension.size < 0 else str(dimension.size) for dimension in shape.dim)
    return f"#tf_type.shape<{'*' if shape.unknown_rank else sizes}>"


def format_full_type(full_type: Message) -> str:
    def nested(part: Message) -> str:
        known = part.DESCRIPTOR.fields_by_name["type_id"].enum_type.values_by_number.get(part.type_id)
        text = known.name.removeprefix("TFT_").lower() if known else "unset"
        text += f"<{', '.join(map(nested, part.args))}>" if part.args else ""
        return text + {"s": f" {quote(part.s)}", "i": f" {part.i} : i64"}.get(part.WhichOneof("attr"), "")

    return f"#tf_type.full_type<{nested(full_type)}>"


def _format_float(value: float) -> str:
    return f"{format_number('0x' + struct.pack('>f', value).hex(), 'f32')} : f32"


class AttributeFormatter:
    """`defer` gives a stand-in for the elements of a large constant, which are then not read."""

    def __init__(self, defer: Callable[[Message], str] = format_elements) -> None:
        self._defer = defer
        self._known: dict[bytes, str] = {}
        self._formats: dict[str, Callable[[Message], str]] = {
            "s": quote_bytes,
            "i": str,
            "f": _format_float,
            "b": lambda value: "true" if value else "false",
            "type": element_type,
            "shape": format_shape,
            "tensor": self._tensor,
            "func": self._function,
            "placeholder": lambda name: f"#tf_type.placeholder<{quote(name)}>",
            "list": self._list,
        }

    def attributes(self, values: Mapping[str, Message], prefix: str = "") -> dict[str, str]:
        return {sys.intern(prefix + name): self.value(values[name]) for name in sorted(values) if prefix or name}

    def value(self, value: Message) -> str:
        kind = value.WhichOneof("value")
        if kind is None:
            return UNIT
        if kind == "shape" or (kind == "list" and not value.list.tensor):  # These repeat, and are slow to read.
            if (text := self._known.get(key := value.SerializeToString())) is None:
                text = self._known[key] = self._formats[kind](getattr(value, kind))
            return text
        return f"{value.i} : i64" if kind == "i" else self._formats[kind](getattr(value, kind))

    def _list(self, values: Message) -> str:
        return format_array(self._formats[field.name](each) for field, items in values.ListFields() for each in items)

    def _tensor(self, tensor: Message) -> str:
        return f"{self._defer(tensor) if is_large(tensor) else format_elements(tensor)} : {tensor_type(tensor)}"

    def _function(self, function: Message) -> str:
        name = format_symbol(function.name) if function.name else '""'
        return f"#tf_type.func<{name}, {format_dictionary(self.attributes(function.attr))}>"
