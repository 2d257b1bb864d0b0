"""Reads a vocabulary file as TensorFlow's `InitializeTableFromTextFile` does, up to the first line that it refuses."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray

WHOLE_LINE, LINE_NUMBER = -2, -1
STRING = "!tf_type.string"
MOST_LINES, MOST_BYTES, LONGEST_LINE = 10_000_000, 256 << 20, 4 << 20
_FIRST_BLOCK, _LARGEST_BLOCK = 16 << 10, 1 << 20

# These are the forms that Abseil's SimpleAtoi and SimpleAtof take. TensorFlow gives them a field up to its first NUL.
_KEYS, _VALUES = 0, 1
_INTEGER = re.compile(rb"\s*+([-+]?)0*([0-9]{1,19})\s*+")
_DECIMAL = re.compile(rb"(?i)\s*+([-+]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[-+]?[0-9]++)?|inf(?:inity)?))\s*+")
_HEXADECIMAL = re.compile(rb"(?i)\s*+([-+]?)(0x(?:[0-9a-f]++\.?[0-9a-f]*+|\.[0-9a-f]++)(?:p[-+]?[0-9]++)?)\s*+")
_NAN = re.compile(rb"(?i)\s*+[-+]?nan(?:\(\w*+\))?\s*+")


class Layout(NamedTuple):
    """An index is that of a column, or `WHOLE_LINE`, or `LINE_NUMBER`. A type is one of `FIELD_TYPES`."""

    key_index: int
    value_index: int
    delimiter: bytes
    key_type: str
    value_type: str


class Stop(NamedTuple):
    """Where and why reading stops; see the fact `vocabulary_stop`. Lines count from 1."""

    line: int
    reason: str
    word: bytes = b""
    earlier: int = 0


def _integer(bound: int, field: bytes) -> int | None:
    if len(field) < 10 and field.isdigit():
        return int(field)
    match = _INTEGER.fullmatch(field.partition(b"\0")[0])
    return number if match and -bound <= (number := int(match[1] + match[2])) < bound else None


def _real(field: bytes) -> float | None:
    field = field.partition(b"\0")[0]
    if match := _DECIMAL.fullmatch(field):
        return float(match[1])
    if match := _HEXADECIMAL.fullmatch(field):
        try:
            return float.fromhex((match[1] + match[2]).decode())
        except OverflowError:
            return float(match[1] + b"inf")
    return float("nan") if _NAN.fullmatch(field) else None


# How each type's fields become numbers, and NumPy's type for those. A 64-bit hash stands for a string, to save memory.
FIELD_TYPES: dict[str, tuple[Callable[[bytes], float | None], str]] = {
    STRING: (hash, "int64"),
    "i32": (partial(_integer, 2**31), "int32"),
    "i64": (partial(_integer, 2**63), "int64"),
    "f32": (_real, "float32"),
    "f64": (_real, "float64"),
}


def read_vocabulary(file: BinaryIO, layout: Layout) -> Stop:
    keys: list[NDArray[Any]] = []
    values: list[NDArray[Any]] = []
    count, compared, stop = 0, 0, None
    for lines in _blocks(file):
        if lines is None or count >= MOST_LINES:
            stop = Stop(count + 1, "unread")
            break
        more_keys, more_values, stop = _entries(lines, count, layout)
        keys.append(more_keys)
        values.append(more_values)
        count += len(more_keys)
        if stop:
            break
        # Comparing now and then ends the reading of a large file that is no vocabulary, and stays linear.
        if count > 8 * compared:
            compared = count
            if conflict := _conflict(file, layout, keys, values):
                return conflict
    conflict = _conflict(file, layout, keys, values) if count > compared else None
    return conflict or stop or Stop(count + 1, "end")


def value_bounds(file: BinaryIO, layout: Layout) -> tuple[int, int] | None:
    """The least and the greatest value, if the values are integers from the text and all the lines can be read."""
    if layout.value_index == LINE_NUMBER or layout.value_type not in ("i32", "i64"):
        return None
    values = _column(file, layout, _VALUES)
    return None if values is None else (int(values.min()), int(values.max()))


def distinct_keys(file: BinaryIO, layout: Layout) -> int | None:
    """Their number, if the layout has no line numbers and all the lines can be read."""
    keys = None if LINE_NUMBER in (layout.key_index, layout.value_index) else _column(file, layout, _KEYS)
    if keys is None:
        return None
    keys.sort()
    return 1 + int((keys[1:] != keys[:-1]).sum())


def _column(file: BinaryIO, layout: Layout, column: int) -> NDArray[Any] | None:
    """All the keys or all the values. None if there are none, or some line cannot be read."""
    import numpy as np

    parts: list[NDArray[Any]] = []
    count = 0
    for lines in _blocks(file):
        if lines is None or count >= MOST_LINES:
            return None
        keys, values, stop = _entries(lines, count, layout)
        if stop:
            return None
        parts.append((keys, values)[column])
        count += len(keys)
    return np.concatenate(parts) if count else None


def read_entries(file: BinaryIO, layout: Layout, most: int) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """The keys and values of the first `most` lines, if they can all be read. A hash stands for each string."""
    import numpy as np

    columns, count = [_entries([], 0, layout)[:2]], 0
    for lines in _blocks(file):
        if lines is None or count >= MOST_LINES:
            return None
        keys, values, stop = _entries(lines[: most - count], count, layout)
        if stop:
            return None
        columns.append((keys, values))
        if (count := count + len(keys)) == most:
            break
    return np.concatenate([keys for keys, _ in columns]), np.concatenate([values for _, values in columns])


def field_at(file: BinaryIO, line: int, index: int, delimiter: bytes) -> bytes:
    """A column of a line, both counted from 0."""
    found = list(islice(chain.from_iterable(filter(None, _blocks(file))), line, line + 1))
    return b"".join(_fields(found, index, delimiter))


def _blocks(file: BinaryIO) -> Iterator[list[bytes] | None]:
    """The lines, some at a time, and then None if a limit is reached. One carriage return may end a line."""
    file.seek(0)
    size, rest = _FIRST_BLOCK, b""
    while data := file.read(size):
        *lines, rest = (rest + data).replace(b"\r\n", b"\n").split(b"\n")
        yield lines
        if len(rest) > LONGEST_LINE or file.tell() > MOST_BYTES:
            yield None
            return
        size = min(2 * size, _LARGEST_BLOCK)
    if last := rest.removesuffix(b"\r"):
        yield [last]


def _fields(lines: Sequence[bytes], index: int, delimiter: bytes) -> Sequence[bytes]:
    return lines if index == WHOLE_LINE else [line.split(delimiter, index + 1)[index] for line in lines]


def _entries(lines: list[bytes], before: int, layout: Layout) -> tuple[NDArray[Any], NDArray[Any], Stop | None]:
    """The keys and values up to the first bad line. Each test sees only the lines that passed the one before it."""
    import numpy as np

    stop = None
    if not all(lines):
        lines = lines[: lines.index(b"")]
        stop = Stop(before + len(lines) + 1, "blank-line")
    if (needed := max(layout.key_index, layout.value_index)) > 0:
        short = next((at for at, line in enumerate(lines) if line.count(layout.delimiter) < needed), None)
        if short is not None:
            lines, stop = lines[:short], Stop(before + short + 1, "few-columns", lines[short])
    columns = []
    for part, index, type in (
        ("key", layout.key_index, layout.key_type),
        ("value", layout.value_index, layout.value_type),
    ):
        if index == LINE_NUMBER:
            columns.append(np.arange(before, before + len(lines), dtype="int32"))
            continue
        parse, dtype = FIELD_TYPES[type]
        fields = _fields(lines, index, layout.delimiter)
        numbers = list(map(parse, fields))
        if type != STRING and None in numbers:
            bad = numbers.index(None)
            lines, stop = lines[:bad], Stop(before + bad + 1, f"bad-{part}", fields[bad])
        with np.errstate(over="ignore"):
            columns.append(np.fromiter(numbers, dtype, len(lines)))
    return columns[0][: len(lines)], columns[1], stop


def _conflict(file: BinaryIO, layout: Layout, keys: list[NDArray[Any]], values: list[NDArray[Any]]) -> Stop | None:
    """The first line that gives an earlier line's key another value."""
    import numpy as np

    ordered = np.concatenate(keys)
    ordered.sort()
    is_repeat = ordered[1:] == ordered[:-1]
    del ordered
    if not is_repeat.any():
        return None
    order = np.concatenate(keys).argsort(kind="stable")
    earlier, later = order[:-1][is_repeat], order[1:][is_repeat]
    all_values = np.concatenate(values)
    differs = all_values[earlier] != all_values[later]
    if not differs.any():
        return None
    first = later[differs].argmin()
    at, earlier_at = int(later[differs][first]), int(earlier[differs][first])
    return Stop(at + 1, "conflict", field_at(file, at, layout.key_index, layout.delimiter), earlier_at + 1)
