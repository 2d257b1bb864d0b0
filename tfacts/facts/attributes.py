"""Facts of attributes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from itertools import chain
from operator import itemgetter
from typing import TypeVar

from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.attributes import DEFERRED_CONSTANT, STRING, as_array, as_integer, as_string, format_name, quote, unquote
from tfacts.ir.devices import device_fields
from tfacts.ir.functions import argument_attributes
from tfacts.ir.structure import FUNCTIONS
from tfacts.ops.registry import op_def
from tfacts.support.columns import ByColumn

T = TypeVar("T")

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


def _decoded(ids: Numbering, only: str | None, decode: Callable[[str], T | None]) -> list[tuple[int, str, T]]:
    """The attributes of one name, or all. The device of a node of `tfg` is also given under its usual name."""
    if only is None:
        names = dict.fromkeys(chain(*(group.attributes for group in ids.alike), ("_mlir_name", "device")))
        return sorted(chain.from_iterable(_decoded(ids, name, decode) for name in names), key=itemgetter(0))
    pairs: list[tuple[int, T | None]] = [*ids.decoded(only, decode)]
    if only == "device":
        stated = {number for group in ids.holding(only) for number in group.numbers}
        pairs += (pair for pair in ids.decoded("_mlir_device", decode) if pair[0] not in stated)
    elif only == "_mlir_name":
        named = ((number, op.own_name) for op, number in ids.ops.items())
        pairs += [(number, decode(quote(name))) for number, name in named if name is not None]
    return [(number, only, each) for number, each in pairs if each is not None]


def attribute(ids: Numbering, only: str | None = None) -> Iterable[Row]:
    return _decoded(ids, only, lambda text: _abbreviate(text) if "dense<" in text else text)


def string_attribute(ids: Numbering, only: str | None = None) -> Iterable[Row]:
    if only == "_mlir_name" and not ids.holding(only):  # Every node has one, so quoting and unquoting it would show.
        numbers = [number for op, number in ids.ops.items() if op.own_name is not None]
        return ByColumn(numbers, [only] * len(numbers), [ids.op_list[number].own_name for number in numbers])
    return _decoded(ids, only, as_string)


def _strings(array: str) -> list[tuple[int, str]] | None:
    if not array.startswith("[") or not (array.startswith('["') or ', "' in array):
        return None
    return [(index, each) for index, each in enumerate(map(as_string, as_array(array))) if each is not None]


def string_element(ids: Numbering, only: str | None = None) -> Iterable[Row]:
    return [(number, name, *each) for number, name, strings in _decoded(ids, only, _strings) for each in strings]


def integer_attribute(ids: Numbering, only: str | None = None) -> Iterable[Row]:
    return [(number, name, str(integer)) for number, name, integer in _decoded(ids, only, as_integer)]


def array_length(ids: Numbering, only: str | None = None) -> Iterable[Row]:
    return _decoded(ids, only, lambda text: len(as_array(text)) if text[0] == "[" else None)


def argument_attribute(ids: Numbering, only: str | None = None) -> Iterable[Row]:
    spelled = "" if only is None else format_name(only)
    for function, _ in ids.named(FUNCTIONS.__contains__):
        if function.regions[0] and spelled in function.attributes.get("arg_attrs", ""):
            for argument, attributes in zip(function.body.arguments, argument_attributes(function), strict=False):
                for name, text in attributes.items() if argument in ids.values else ():
                    if only in (None, name):
                        yield ids.values[argument], name, text if (string := as_string(text)) is None else string


def first_integer(ids: Numbering) -> Iterable[Row]:
    def decode(text: str) -> int | None:
        found = _FIRST_ELEMENT.match(text)
        fits = found and _INTEGER_TENSOR.search(text[-16:]) and -(2**31) <= int(found[1]) < 2**31
        return int(found[1]) if found and fits else None

    return ids.decoded("value", decode)


def splat(ids: Numbering) -> Iterable[Row]:
    def decode(text: str) -> str | None:
        match = _SPLAT.match(text) if len(text) <= _LONGEST_CONSTANT else None
        return _SAME_AS.get(match[1], match[1]) if match else None

    return ids.decoded("value", decode)


def string_constant(ids: Numbering) -> Iterable[Row]:
    return ids.decoded("value", lambda text: unquote(match[1]) if (match := _ONE_STRING.fullmatch(text)) else None)


def constant_digest(ids: Numbering) -> Iterable[Row]:
    from hashlib import sha256  # loads OpenSSL

    def digest(text: str) -> str | None:
        if not text.endswith(("!tf_type.string>", "i32>", "i64>")):
            return None
        return sha256(ids.module.with_constants(text).encode("utf-8", "surrogateescape")).hexdigest()[:16]

    return ids.decoded("value", digest)


def attribute_default(ids: Numbering) -> Iterable[Row]:
    for name in ids.by_name:
        if name.startswith("tfg.") and (definition := op_def(name.removeprefix("tfg."))):
            yield from ((name, *default) for default in definition.defaults.items())


def _devices(ids: Numbering) -> Iterable[str]:
    return filter(None, map(as_string, dict.fromkeys([*ids.texts("device"), *ids.texts("_mlir_device")])))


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
