"""Facts of attributes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache

from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.attributes import DEFERRED_CONSTANT, STRING, as_array, as_integer, as_string, format_name, unquote
from tfacts.ir.devices import device_fields
from tfacts.ir.functions import argument_attributes
from tfacts.ir.structure import FUNCTIONS
from tfacts.ops.registry import op_def

_LONGEST_CONSTANT = 1000
_FIRST_ELEMENT = re.compile(r"dense<\[*(-?[0-9]{1,20})[],>]")
_ONE_STRING = re.compile(rf"dense<({STRING})> : tensor<!tf_type\.string>")
_SPLAT = re.compile(r'dense<(?!\[|"0x|\0)(.+)> : ', re.DOTALL)
_SAME_AS = {"false": "0", "0.000000e+00": "0", "-0.000000e+00": "0", "true": "1", "1.000000e+00": "1"}
_INTEGER_TENSOR = re.compile(r"[<x][su]?i[0-9]+>$")


def _abbreviate(text: str) -> str:
    if len(text) > _LONGEST_CONSTANT and text.startswith("dense<"):
        return f"dense<...> : {text.rpartition('> : ')[2]}"
    return DEFERRED_CONSTANT.sub("dense<...>", text)


def _written(ids: Numbering, only: str | None) -> Iterator[tuple[int, str, str]]:
    """The attributes of one name, or all. The device of a node of `tfg` is also given under its usual name."""
    ops = ids.attributes.items()
    if only is None:
        yield from ((number, name, text) for number, each in ops for name, text in each.items())
    elif only in ids.attribute_names:  # Rules ask for many that few models have.
        yield from [(number, only, each[only]) for number, each in ops if only in each]
    if only in (None, "device") and "_mlir_device" in ids.attribute_names:
        placed = ((number, each) for number, each in ops if "_mlir_device" in each and "device" not in each)
        yield from ((number, "device", each["_mlir_device"]) for number, each in placed)


def attribute(ids: Numbering, only: str | None = None) -> Iterable[Row]:
    return [(*row[:2], _abbreviate(row[2])) if "dense<" in row[2] else row for row in _written(ids, only)]


def string_attribute(ids: Numbering, only: str | None = None) -> Iterable[Row]:
    decode = cache(as_string)
    return [
        (number, name, string)
        for number, name, text in _written(ids, only)
        if text[0] == '"' and (string := decode(text)) is not None
    ]


def string_element(ids: Numbering, only: str | None = None) -> Iterable[Row]:
    @cache
    def strings(array: str) -> list[tuple[int, str]]:
        if not array.startswith('["') and ', "' not in array:
            return []
        return [(index, each) for index, each in enumerate(map(as_string, as_array(array))) if each is not None]

    return [
        (number, name, index, string)
        for number, name, text in _written(ids, only)
        if text[0] == "["
        for index, string in strings(text)
    ]


def integer_attribute(ids: Numbering, only: str | None = None) -> Iterable[Row]:
    decoded = ((number, name, as_integer(text)) for number, name, text in _written(ids, only))
    return [(number, name, str(integer)) for number, name, integer in decoded if integer is not None]


def array_length(ids: Numbering, only: str | None = None) -> Iterable[Row]:
    length = cache(lambda array: len(as_array(array)))
    return [(number, name, length(text)) for number, name, text in _written(ids, only) if text[0] == "["]


def argument_attribute(ids: Numbering, only: str | None = None) -> Iterable[Row]:
    spelled = "" if only is None else format_name(only)
    for function, _ in ids.named(FUNCTIONS.__contains__):
        if function.regions[0] and spelled in function.attributes.get("arg_attrs", ""):
            for argument, attributes in zip(function.body.arguments, argument_attributes(function), strict=False):
                for name, text in attributes.items() if argument in ids.values else ():
                    if only in (None, name):
                        yield ids.values[argument], name, text if (string := as_string(text)) is None else string


def _constants(ids: Numbering) -> list[tuple[int, str]]:
    return [(number, text) for number, _, text in _written(ids, "value")]


def first_integer(ids: Numbering) -> Iterable[Row]:
    for number, text in _constants(ids):
        found = _FIRST_ELEMENT.match(text)
        if found and _INTEGER_TENSOR.search(text[-16:]) and -(2**31) <= int(found[1]) < 2**31:
            yield number, int(found[1])


def splat(ids: Numbering) -> Iterable[Row]:
    matches = ((number, _SPLAT.match(text)) for number, text in _constants(ids) if len(text) <= _LONGEST_CONSTANT)
    return [(number, _SAME_AS.get(match[1], match[1])) for number, match in matches if match]


def string_constant(ids: Numbering) -> Iterable[Row]:
    return [(number, unquote(match[1])) for number, text in _constants(ids) if (match := _ONE_STRING.fullmatch(text))]


def constant_digest(ids: Numbering) -> Iterable[Row]:
    from hashlib import sha256  # loads OpenSSL

    for number, text in _constants(ids):
        if text.endswith(("!tf_type.string>", "i32>", "i64>")):
            yield number, sha256(ids.module.with_constants(text).encode("utf-8", "surrogateescape")).hexdigest()[:16]


def attribute_default(ids: Numbering) -> Iterable[Row]:
    for name in ids.by_name:
        if name.startswith("tfg.") and (definition := op_def(name.removeprefix("tfg."))):
            yield from ((name, *default) for default in definition.defaults.items())


def _devices(ids: Numbering) -> Iterable[str]:
    written = dict.fromkeys([each.get(name) for each in ids.attributes.values() for name in ("device", "_mlir_device")])
    return filter(None, map(as_string, written))


def device_field(ids: Numbering) -> Iterable[Row]:
    for device in _devices(ids):
        for field, value in (device_fields(device) or {}).items():
            yield device, field, value.upper() if field == "type" else value


def malformed_device(ids: Numbering) -> Iterable[Row]:
    return [(device,) for device in _devices(ids) if device_fields(device) is None]


TABLES_BY_NAME = (attribute, string_attribute, string_element, integer_attribute, array_length, argument_attribute)
TABLES = (
    *TABLES_BY_NAME,
    first_integer,
    splat,
    string_constant,
    constant_digest,
    attribute_default,
    device_field,
    malformed_device,
)
