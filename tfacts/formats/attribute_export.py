"""An MLIR attribute as an AttrValue."""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping

from google.protobuf import text_format

from tfacts.formats.dtypes import DATA_TYPES, type_number
from tfacts.formats.malformed import Malformed
from tfacts.formats.messages import Message
from tfacts.formats.tensor_export import as_bytes, fill_tensor, pack
from tfacts.ir.attributes import (
    STRING,
    UNIT,
    as_array,
    as_dictionary,
    as_integer,
    as_string,
    split_list,
    symbol_paths,
)
from tfacts.ir.text.dense import NUMBER

_FLOAT = re.compile(rf"({NUMBER})(?: : f(32|64))?")
_WRAPPED = re.compile(r"#tf_type\.(shape|func|placeholder|full_type)<(.*)>", re.DOTALL)
_FULL_TYPE = re.compile(rf"(\w+)(?:<(.*)>)?(?: ({STRING})| (-?[0-9]+) : i64)?", re.DOTALL)
_FLOAT_TYPES = {"32": DATA_TYPES[1], "64": DATA_TYPES[2]}


def patch_attributes(values: Message, before: Mapping[str, str], after: Mapping[str, str]) -> None:
    """`values` was imported as `before`. What is unchanged keeps its bytes."""
    for name in before.keys() - after.keys():
        values.pop(name, None)
    for name, text in after.items():
        if before.get(name) != text:
            values[name].Clear()
            try:
                _fill_value(values[name], text)
            except (Malformed, ValueError, OverflowError, struct.error, text_format.ParseError) as error:
                raise Malformed(f"the attribute '{name}' has no GraphDef form: {error}") from None


def _fill_value(value: Message, text: str) -> None:
    if text.startswith("["):
        value.list.SetInParent()
        for element in as_array(text):
            kind, content = _classify(element)
            if kind not in value.list.DESCRIPTOR.fields_by_name:
                raise Malformed(f"a list cannot hold a {kind}")
            if kind in _FILLERS:
                _FILLERS[kind](getattr(value.list, kind).add(), element)
            else:
                getattr(value.list, kind).append(content)
    elif text != UNIT:
        kind, content = _classify(text)
        if kind in _FILLERS:
            getattr(value, kind).SetInParent()
            _FILLERS[kind](getattr(value, kind), text)
        else:
            setattr(value, kind, content)


def _classify(text: str) -> tuple[str, object]:
    """The field of an AttrValue that holds this, and its content unless that is a message."""
    if text.startswith('"'):
        return "s", as_bytes(text)
    if text in ("true", "false"):
        return "b", text == "true"
    if (integer := as_integer(text)) is not None:
        return "i", integer
    if number := _FLOAT.fullmatch(text):
        data_type = _FLOAT_TYPES[number[2] or "64"]
        return "f", struct.unpack(f"<{data_type.code}", pack(number[1], data_type))[0]
    if text.startswith("@"):
        return "func", None
    if (wrapped := _WRAPPED.fullmatch(text)) and wrapped[1] != "full_type":
        return wrapped[1], as_string(wrapped[2])
    return ("tensor", None) if " : tensor<" in text else ("type", type_number(text))


def _inside(text: str) -> str:
    wrapped = _WRAPPED.fullmatch(text)
    return wrapped[2] if wrapped else text


def _fill_shape(shape: Message, text: str) -> None:
    sizes = _inside(text)
    shape.unknown_rank = sizes == "*"
    for size in re.findall(r"\?|-?[0-9]+", sizes):
        shape.dim.add(size=-1 if size == "?" else int(size))


def _fill_function(function: Message, text: str) -> None:
    name, *attributes = split_list(_inside(text))
    function.name = "".join(path[0] for path in symbol_paths(name))
    patch_attributes(function.attr, {}, as_dictionary("".join(attributes)))


def fill_full_type(full_type: Message, text: str) -> None:
    match = _FULL_TYPE.fullmatch(_inside(text))
    numbers = full_type.DESCRIPTOR.fields_by_name["type_id"].enum_type.values_by_name
    if match is None or (known := numbers.get(f"TFT_{match[1].upper()}")) is None:
        raise Malformed(f"the full type {text} has no GraphDef form")
    full_type.type_id = known.number
    for argument in split_list(match[2] or ""):
        fill_full_type(full_type.args.add(), argument)
    if match[3]:
        full_type.s = as_string(match[3])
    elif match[4]:
        full_type.i = int(match[4])


_FILLERS = {"shape": _fill_shape, "func": _fill_function, "tensor": fill_tensor}
