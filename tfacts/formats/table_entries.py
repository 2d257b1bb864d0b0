"""The keys and values of a table, from constants, a text file or a checkpoint, and how two tables differ.

An element is kept as one 64-bit code, which is a hash unless it is an integer. Text is read again for an example.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, islice, pairwise
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from tfacts.formats import vocabulary
from tfacts.formats.checkpoint.index import read_index
from tfacts.formats.dtypes import element_width
from tfacts.formats.folder import may_quote, open_file
from tfacts.formats.vocabulary import LINE_NUMBER, MOST_BYTES, MOST_LINES, STRING, Layout
from tfacts.ir.attributes import unquote
from tfacts.ir.core import Module
from tfacts.ir.dense import as_dense
from tfacts.ir.types import element_count
from tfacts.support.escaping import excerpt
from tfacts.support.paths import AnyPath

if TYPE_CHECKING:
    from numpy.typing import NDArray

_NUMBERS = {"i32": "i4", "i64": "i8", "f32": "f4", "f64": "f8"}  # with NumPy's names
_MOST_REPEATED = 1000  # entries, if each column is one element that stands for all
_VARINT = re.compile(rb"[\x80-\xff]{0,9}[\0-\x7f]")


class Unreadable(Exception):
    """The entries are too many, malformed, outside the model's folder, or of a type that is not compared."""


class Column(NamedTuple):
    codes: NDArray[Any]
    text: Callable[[int], str]  # of the element at a position


class Entries(NamedTuple):
    keys: Column
    values: Column

    @classmethod
    def of(cls, keys: Column | None, values: Column | None) -> Entries:
        """A missing column counts from 0."""
        import numpy as np

        given = [each.codes for each in (keys, values) if each]
        sizes = set(map(len, given))
        if len(sizes) != 1 or all(len(each) > _MOST_REPEATED and not any(each.strides) for each in given):
            raise Unreadable
        positions = Column(np.arange(sizes.pop()), str)
        return cls(keys or positions, values or positions)


def _open(folder: AnyPath, path: str) -> BinaryIO:
    if not may_quote(folder, path):
        raise Unreadable
    return open_file(folder, path)


def _numbers(numbers: NDArray[Any]) -> Column:
    codes = numbers.astype("f8").view("i8") if numbers.dtype.kind == "f" else numbers.astype("i8", copy=False)
    return Column(codes, lambda at: str(numbers[at]))


def _hashed(elements: Iterable[bytes], text: Callable[[int], str]) -> Column:
    import numpy as np

    return Column(np.fromiter(map(hash, elements), "i8"), text)


def _quoted(word: bytes) -> str:
    return f"'{excerpt(word.decode('utf-8', 'surrogateescape'))}'"


def of_constant(attribute: str, module: Module) -> Column:
    import numpy as np

    constant = as_dense(attribute)
    count = element_count(constant.shape) if constant else 0
    if constant is None or count not in constant.shape or count > MOST_LINES:
        raise Unreadable
    if constant.type == STRING:
        words = [unquote(each).encode("utf-8", "surrogateescape") for each in constant.elements(module)]
        hashes = np.fromiter(map(hash, words), "i8")
        return Column(_spread(hashes, count), lambda at: _quoted(words[at % len(words)]))
    if constant.type not in _NUMBERS:
        raise Unreadable
    code, contents = _NUMBERS[constant.type], constant.contents(module)
    try:
        numbers = (
            np.frombuffer(contents, f"<{code}")
            if isinstance(contents, bytes)
            else np.array(constant.elements(module), code)
        )
    except (ValueError, OverflowError):
        raise Unreadable from None
    codes, text = _numbers(numbers)
    return Column(_spread(codes, count), lambda at: text(at % len(numbers)))


def _spread(codes: NDArray[Any], count: int) -> NDArray[Any]:
    """One element may stand for all, and then takes no more memory."""
    import numpy as np

    if len(codes) not in (1, count):
        raise Unreadable
    return np.broadcast_to(codes, count)


def of_file(folder: AnyPath, path: str, layout: Layout, lines: int, offset: int) -> Entries:
    with _open(folder, path) as file:
        read = vocabulary.read_entries(file, layout, lines)
    if read is None or abs(offset) >= 2**62:
        raise Unreadable

    def column(numbers: NDArray[Any], index: int, type: str) -> Column:
        def word(at: int) -> str:
            with _open(folder, path) as file:
                return _quoted(vocabulary.field_at(file, at, index, layout.delimiter))

        if type == STRING:
            return Column(numbers, word)
        return _numbers(numbers.astype("i8") + offset if index == LINE_NUMBER else numbers)

    return Entries(
        column(read[0], layout.key_index, layout.key_type), column(read[1], layout.value_index, layout.value_type)
    )


def of_tensor(folder: AnyPath, key: str) -> Column:
    """Each row of a tensor of the checkpoint is an element."""
    import numpy as np

    index = read_index(folder)
    entry = index.get(key)
    if entry is None or entry.slices or not entry.shape or index.is_big_endian:
        raise Unreadable
    if entry.shape[0] > MOST_LINES or not 0 <= entry.size <= MOST_BYTES or entry.offset < 0:
        raise Unreadable
    with _open(folder, entry.path) as file:
        file.seek(entry.offset)
        data = file.read(entry.size)
    count, is_vector = entry.shape[0], len(entry.shape) == 1
    if entry.element == STRING and is_vector:
        words = _stored_strings(data, count)
        return _hashed(words, lambda at: _quoted(words[at]))
    width = (element_width(entry.element) or 0) * element_count(entry.shape[1:])
    if not width or len(data) != count * width:
        raise Unreadable
    if is_vector and (code := _NUMBERS.get(entry.element)):
        return _numbers(np.frombuffer(data, f"<{code}"))
    return _hashed((data[start : start + width] for start in range(0, len(data), width)), lambda _: "")


def _stored_strings(data: bytes, count: int) -> list[bytes]:
    """A checkpoint has all the lengths, then four bytes of checksum, and then all the texts."""
    varints = [match[0] for match in islice(_VARINT.finditer(data), count)]
    lengths = (sum((byte & 0x7F) << 7 * place for place, byte in enumerate(each)) for each in varints)
    ends = list(accumulate(lengths, initial=sum(map(len, varints)) + 4))
    if count and (len(varints) != count or ends[-1] != len(data)):
        raise Unreadable
    return [data[start:end] for start, end in pairwise(ends)]


def _is_among(keys: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
    """`others` is sorted. This takes far less memory than `numpy.isin`."""
    found: NDArray[Any] = others.searchsorted(keys, "left") != others.searchsorted(keys, "right")
    return found


def differences(old: Entries, new: Entries) -> tuple[tuple[int, int], list[tuple[str, int, str]]]:
    """The number of keys in each; and how many `moved`, are `gone` or were `added`, each with an example."""
    import numpy as np

    (old_keys, old_at), (new_keys, new_at) = (np.unique(each.keys.codes, return_index=True) for each in (old, new))
    stays, was_there = _is_among(old_keys, new_keys), _is_among(new_keys, old_keys)
    before, after = old_at[stays], new_at[was_there]
    has_moved = old.values.codes[before] != new.values.codes[after]

    def kinds() -> Iterator[tuple[str, int, str]]:
        if has_moved.any():
            first = before[has_moved].argmin()
            at, to = int(before[has_moved][first]), int(after[has_moved][first])
            was, now = old.values.text(at), new.values.text(to)
            yield "moved", int(has_moved.sum()), old.keys.text(at) + (f" was {was} and is {now}" if was and now else "")
        for how, entries, positions, verb in (
            ("gone", old, old_at[~stays], "was"),
            ("added", new, new_at[~was_there], "is"),
        ):
            if len(positions):
                value = entries.values.text(at := int(positions.min()))
                yield how, len(positions), entries.keys.text(at) + (f" {verb} {value}" if value else "")

    return (len(old_keys), len(new_keys)), list(kinds())
