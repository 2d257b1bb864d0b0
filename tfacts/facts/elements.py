"""Facts of the elements of constants, as far as a table's keys and values need them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.attributes import STRING, as_string
from tfacts.ir.types import as_tensor, element_count
from tfacts.support.escaping import excerpt

_MOST_REPEATS, _MOST_KEYS = 1000, 5_000_000
_STRING_TYPE = "!tf_type.string"
_KEY_TYPES = ("i32", "i64", _STRING_TYPE)
_WIDTHS = {"i32": 4, "i64": 8, "f32": 4, "f64": 8}
_ELEMENT = re.compile(rf"{STRING}|[^\s,\[\]]+")


class _Constant(NamedTuple):
    op: int
    text: str
    shape: tuple[int, ...]
    type: str


def _constants(ids: Numbering) -> Iterator[_Constant]:
    for number, attributes in ids.attributes.items():
        text = attributes.get("value", "")
        tensor = as_tensor(text.rpartition("> : ")[2]) if text.startswith("dense<") else None
        if tensor and tensor.shape is not None and None not in tensor.shape:
            yield _Constant(number, text, tuple(size or 0 for size in tensor.shape), tensor.element)


def _elements(ids: Numbering, constant: _Constant) -> Sequence[str]:
    """As text. There is only one if it stands for all, and none if they cannot be decoded."""
    body = ids.module.with_constants(constant.text).removeprefix("dense<").rpartition("> : ")[0]
    if not body.startswith('"0x'):
        return _ELEMENT.findall(body)
    if constant.type not in _WIDTHS or not re.fullmatch('"0x[0-9A-Fa-f]*"', body):
        return []
    words = re.findall(f".{{{2 * _WIDTHS[constant.type]}}}", body[3:-1])
    if constant.type.startswith("f"):
        return words
    return [str(int.from_bytes(bytes.fromhex(word), "little", signed=True)) for word in words]


def _repeats(elements: Sequence[str], count: int) -> Iterator[tuple[int, int, str]]:
    if len(elements) == 1:
        yield from ((index, 0, elements[0]) for index in range(1, count))
    elif len(set(elements)) < len(elements):
        first: dict[str, int] = {}
        yield from ((at, first[each], each) for at, each in enumerate(elements) if first.setdefault(each, at) != at)


def _repeated_keys(ids: Numbering) -> Iterator[tuple[_Constant, int, int, str]]:
    """Decoding is slow, so only what could be a table's keys is looked at."""
    key_types = {each.get("key_dtype") for each in ids.attributes.values()}
    for constant in _constants(ids):
        if constant.type in key_types and 1 < (count := element_count(constant.shape)) <= _MOST_KEYS:
            yield from ((constant, *each) for each in islice(_repeats(_elements(ids, constant), count), _MOST_REPEATS))


def constant_shape(ids: Numbering) -> Iterable[Row]:
    return [(op, str(list(shape)), len(shape), str(element_count(shape))) for op, _, shape, _ in _constants(ids)]


def repeats_element(ids: Numbering) -> Iterable[Row]:
    vectors = (each for each in _constants(ids) if each.type in _KEY_TYPES and len(each.shape) == 1)
    return [(each.op,) for each in vectors if any(_repeats(_elements(ids, each), each.shape[0]))]


def repeated_element(ids: Numbering) -> Iterable[Row]:
    for constant, index, first, element in _repeated_keys(ids):
        string = as_string(element)
        yield constant.op, index, first, excerpt(element if string is None else string)


def element_class(ids: Numbering) -> Iterable[Row]:
    wanted: dict[tuple[int, ...], set[int]] = {}
    for constant, index, first, _ in _repeated_keys(ids):
        wanted.setdefault(constant.shape, set()).update((index, first))
    for constant in _constants(ids):
        if constant.shape in wanted and (elements := _elements(ids, constant)):
            classes: dict[str, int] = {}
            for index in sorted(wanted[constant.shape]):
                element = elements[min(index, len(elements) - 1)]
                yield constant.op, index, classes.setdefault(element, index)


TABLES = (constant_shape, repeats_element, repeated_element, element_class)
