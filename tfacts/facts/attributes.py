"""Facts of attributes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from hashlib import sha256

from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.attributes import DEFERRED_CONSTANT, STRING, as_array, as_string, unquote
from tfacts.ir.core import Attributes
from tfacts.ir.devices import device_fields
from tfacts.ir.functions import argument_attributes
from tfacts.ir.structure import FUNCTIONS
from tfacts.ops.registry import op_def

_LONGEST_CONSTANT = 1000
_FIRST_ELEMENT = re.compile(r"dense<\[*(-?[0-9]{1,20})[],>]")
_ONE_STRING = re.compile(rf"dense<({STRING})> : tensor<!tf_type\.string>")
_INTEGER_TENSOR = re.compile(r"[<x][su]?i[0-9]+>$")


def _tabulate(ids: Numbering, rows_of: Callable[[Attributes], list[Row]]) -> list[Row]:
    """Ops that were written alike share one mapping, which is decoded once."""
    decoded: dict[int, list[Row]] = {}
    rows: list[Row] = []
    for op, number in ids.ops.items():
        if id(op.attributes) not in decoded:
            decoded[id(op.attributes)] = rows_of(_with_plain_device(op.attributes))
        for row in decoded[id(op.attributes)]:
            rows.append((number, *row))
    return rows


def _with_plain_device(attributes: Attributes) -> Attributes:
    """A node of `tfg` has its device under another name."""
    return {"device": attributes["_mlir_device"], **attributes} if "_mlir_device" in attributes else attributes


def _abbreviate(text: str) -> str:
    is_long_constant = len(text) > _LONGEST_CONSTANT and text.startswith("dense<")
    return (
        f"dense<...> : {text.rpartition('> : ')[2]}" if is_long_constant else DEFERRED_CONSTANT.sub("dense<...>", text)
    )


def attribute(ids: Numbering) -> Iterable[Row]:
    return _tabulate(ids, lambda attributes: [(name, _abbreviate(text)) for name, text in attributes.items()])


def string_attribute(ids: Numbering) -> Iterable[Row]:
    def rows_of(attributes: Attributes) -> list[Row]:
        return [(name, string) for name, text in attributes.items() if (string := as_string(text)) is not None]

    return _tabulate(ids, rows_of)


def string_element(ids: Numbering) -> Iterable[Row]:
    def rows_of(attributes: Attributes) -> list[Row]:
        arrays = ((name, as_array(text)) for name, text in attributes.items() if text[0] == "[" and '"' in text)
        elements = ((name, index, as_string(text)) for name, array in arrays for index, text in enumerate(array))
        return [(name, index, string) for name, index, string in elements if string is not None]

    return _tabulate(ids, rows_of)


def argument_attribute(ids: Numbering) -> Iterable[Row]:
    for function, _ in ids.named(FUNCTIONS.__contains__):
        arguments = function.body.arguments if function.regions[0] else ()
        for argument, attributes in zip(arguments, argument_attributes(function), strict=False):
            for name, text in attributes.items() if argument in ids.values else ():
                yield ids.values[argument], name, text if (string := as_string(text)) is None else string


def first_integer(ids: Numbering) -> Iterable[Row]:
    for op, number in ids.ops.items():
        found = _FIRST_ELEMENT.match(op.attributes.get("value", ""))
        if found and _INTEGER_TENSOR.search(found.string[-16:]) and -(2**31) <= int(found[1]) < 2**31:
            yield number, int(found[1])


def string_constant(ids: Numbering) -> Iterable[Row]:
    found = ((number, _ONE_STRING.fullmatch(op.attributes.get("value", ""))) for op, number in ids.ops.items())
    return [(number, unquote(match[1])) for number, match in found if match]


def constant_digest(ids: Numbering) -> Iterable[Row]:
    for op, number in ids.ops.items():
        if (text := op.attributes.get("value", "")).endswith(("!tf_type.string>", "i32>", "i64>")):
            yield number, sha256(ids.module.with_constants(text).encode("utf-8", "surrogateescape")).hexdigest()[:16]


def attribute_default(ids: Numbering) -> Iterable[Row]:
    for name in ids.by_name:
        if name.startswith("tfg.") and (definition := op_def(name.removeprefix("tfg."))):
            yield from ((name, *default) for default in definition.defaults.items())


def _devices(ids: Numbering) -> Iterable[str]:
    written = dict.fromkeys(op.attributes.get(name) for op in ids.ops for name in ("device", "_mlir_device"))
    return filter(None, map(as_string, written))


def device_field(ids: Numbering) -> Iterable[Row]:
    for device in _devices(ids):
        for field, value in (device_fields(device) or {}).items():
            yield device, field, value.upper() if field == "type" else value


def malformed_device(ids: Numbering) -> Iterable[Row]:
    return [(device,) for device in _devices(ids) if device_fields(device) is None]


TABLES = (
    attribute,
    string_attribute,
    string_element,
    first_integer,
    string_constant,
    constant_digest,
    argument_attribute,
    attribute_default,
    device_field,
    malformed_device,
)
