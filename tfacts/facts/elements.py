"""Facts of the elements of constants, as far as a table's keys and values need them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.attributes import as_string
from tfacts.ir.dense import STRING_TYPE, Dense, as_dense
from tfacts.ir.types import element_count
from tfacts.support.escaping import excerpt

_MOST_REPEATS, _MOST_KEYS = 1000, 5_000_000
_KEY_TYPES = ("i32", "i64", STRING_TYPE)


def _constants(ids: Numbering) -> list[tuple[int, Dense]]:
    return ids.decoded("value", as_dense)


def _repeats(elements: Sequence[str], count: int) -> Iterator[tuple[int, int, str]]:
    if len(elements) == 1:
        yield from ((index, 0, elements[0]) for index in range(1, count))
    elif len(set(elements)) < len(elements):
        first: dict[str, int] = {}
        yield from ((at, first[each], each) for at, each in enumerate(elements) if first.setdefault(each, at) != at)


def _repeated_keys(ids: Numbering) -> Iterator[tuple[int, Dense, int, int, str]]:
    """Decoding is slow, so only what could be a table's keys is looked at."""
    key_types = ids.texts("key_dtype")
    for op, constant in _constants(ids) if key_types else ():
        if constant.type in key_types and 1 < (count := element_count(constant.shape)) <= _MOST_KEYS:
            repeats = _repeats(constant.elements(ids.module), count)
            yield from ((op, constant, *each) for each in islice(repeats, _MOST_REPEATS))


def repeats_element(ids: Numbering) -> Iterable[Row]:
    vectors = ((op, each) for op, each in _constants(ids) if each.type in _KEY_TYPES and len(each.shape) == 1)
    return [(op,) for op, each in vectors if any(_repeats(each.elements(ids.module), each.shape[0]))]


def repeated_element(ids: Numbering) -> Iterable[Row]:
    for op, _, index, first, element in _repeated_keys(ids):
        string = as_string(element)
        yield op, index, first, excerpt(element if string is None else string)


def element_class(ids: Numbering) -> Iterable[Row]:
    wanted: dict[tuple[int, ...], set[int]] = {}
    for _, constant, index, first, _ in _repeated_keys(ids):
        wanted.setdefault(constant.shape, set()).update((index, first))
    for op, constant in _constants(ids) if wanted else ():
        if constant.shape in wanted and (elements := constant.elements(ids.module)):
            classes: dict[str, int] = {}
            for index in sorted(wanted[constant.shape]):
                element = elements[min(index, len(elements) - 1)]
                yield op, index, classes.setdefault(element, index)


TABLES = (repeats_element, repeated_element, element_class)
