"""The reader of vocabulary files."""

import io
from random import Random

import pytest
from packages import ODD_FIELDS

from tfacts.formats import vocabulary
from tfacts.formats.vocabulary import FIELD_TYPES, STRING, Layout, Stop, read_vocabulary

WORDS = Layout(-2, -1, b"\t", STRING, "i64")


def read(content, layout=WORDS):
    return read_vocabulary(io.BytesIO(content), layout)


@pytest.mark.parametrize(
    ("content", "stop"),
    [
        (b"", Stop(1, "end")),
        (b"a\r\nb", Stop(3, "end")),
        (b"a\n\r", Stop(2, "end")),
        (b"\xef\xbb\xbfa\na\n \n", Stop(4, "end")),
        (b"a\n\r\nb\n", Stop(2, "blank-line")),
        (b"ab\na\rb\nab\r\r\nab\r", Stop(4, "conflict", b"ab", 1)),
    ],
)
def test_whole_lines(content, stop):
    assert read(content) == stop


@pytest.mark.parametrize(
    ("type", "first", "second", "reason"),
    [
        ("i64", b"7", b" +007 ", "end"),
        ("i64", b"7", b"7\0x", "end"),
        ("i64", b"7", b"7.0", "bad-value"),
        ("i64", b"7", b"0_7", "bad-value"),
        ("i32", b"-2147483648", b"2147483648", "bad-value"),
        ("f32", b"16777216", b"16777217", "end"),
        ("f64", b"16777216", b"16777217", "conflict"),
        ("f32", b"1e99", b"INF", "end"),
        ("f32", b"0x10", b"16.", "end"),
        ("f32", b"nan", b"nan", "conflict"),
        (STRING, b"7", b"07", "conflict"),
    ],
)
def test_a_repeated_key_must_have_an_equal_value(type, first, second, reason):
    assert read(b"a,%b\na,%b,rest\n" % (first, second), Layout(0, 1, b",", STRING, type)).reason == reason


@pytest.mark.parametrize(("limit", "line"), [("MOST_LINES", 2919), ("MOST_BYTES", 2919), ("LONGEST_LINE", 5001)])
def test_a_large_file_is_left_unread(monkeypatch, limit, line):
    monkeypatch.setattr(vocabulary, limit, 100)
    stop = read(b"".join(b"w%d\n" % number for number in range(5000)) + b"x" * 100_000)
    assert (stop.reason, stop.line <= line) == ("unread", True)


def line_by_line(content, layout):
    """The line and the reason of the stop, found as TensorFlow's loop does."""
    *lines, last = (line.removesuffix(b"\r") for line in content.split(b"\n"))
    table = {}
    for number, line in enumerate(lines + [last] * bool(last), 1):
        fields = [*line.split(layout.delimiter), line, number]
        if not line or len(fields) - 2 <= max(layout[:2]):
            return number, "few-columns" if line else "blank-line"
        key, value = (
            number if index == -1 else FIELD_TYPES[type][0](fields[index])
            for index, type in zip(layout[:2], layout[3:], strict=True)
        )
        if None in (key, value):
            return number, "bad-key" if key is None else "bad-value"
        if key in table and table[key] != value:
            return number, "conflict"
        table[key] = value
    return len(lines) + bool(last) + 1, "end"


def test_mutated_files_read_in_blocks_as_they_do_line_by_line(monkeypatch):
    monkeypatch.setattr(vocabulary, "_FIRST_BLOCK", 3)
    reasons = set()
    for seed in range(1500):
        random = Random(seed)
        content = bytearray(b"".join(b"%d,%d,%d\n" % (line, line % 3, -line) for line in range(random.randrange(30))))
        for _ in range(random.randrange(4)):
            at, start = random.randint(0, len(content)), random.randint(0, len(content))
            pieces = [b"\n", b"\r", b",", random.choice(ODD_FIELDS), random.randbytes(2), content[start : start + 20]]
            content[at : at + random.randrange(3)] = random.choice(pieces)
        types = random.choice([STRING, "i32", "i64"]), random.choice([STRING, "i32", "i64", "f64"])
        layout = Layout(random.randint(-2, 2), random.randint(-2, 2), b",", *types)
        stop = read(bytes(content), layout)
        assert stop[:2] == line_by_line(bytes(content), layout), seed
        reasons.add(stop.reason)
    assert len(reasons) == 6
