"""Each text was given to TensorFlow 2.22's loader, which took those of `ACCEPTED` and refused the rest."""

import random
import tracemalloc
from contextlib import suppress

import pytest
from google.protobuf import text_format
from graphs import MODEL

from tfacts import InputError
from tfacts.formats.messages import new_message, pool
from tfacts.formats.text_proto import parse_text

ACCEPTED = {
    b"i: 0X1f;": "i: 31",
    b"f: -.5e-1,": "f: -0.05",
    b"f: inf": "f: inf",
    b"f: 1e50": "f: inf",
    b"b: f": "b: false",
    b"type: 999": "type: 999",
    b"s: \"a\" 'b'": 's: "ab"',
    b"list: < i: [] shape [{}, <>] >": "list { shape {} shape {} }",
    b"list { i: [1, -2, 010, 3] i: 4 i: 5 i: 0x10 f: 1 f: 2f }": "list { i: [1, -2, 8, 3, 4, 5, 16] f: [1, 2] }",
    b"tensor { dtype: 0 dtype: 1 }": "tensor { dtype: 1 }",
}
ONLY_PYTHON = {
    b"i: +5": "i: 5",
    b"i: 1_000": "i: 1000",
    b"i: 0b1": "i: 1",
    b"i: 0 i: 2": "i: 2",
    b"i: 1 f: 2": "f: 2",
    b"list { i: 1 } list { i: 2 }": "list { i: [1, 2] }",
    b"tensor { dtype: 1 dtype: 1 }": "tensor { dtype: 1 }",
    b"i:\xc2\xa01": "i: 1",
    b"\xef\xbb\xbfi: 1": "i: 1",
    "i: 1".encode("utf-16"): "i: 1",
}
MALFORMED = [
    *(b"i: 08", b"i: 1.0", b"i: 9223372036854775808", b"i: 5,,", b"i 5", b"i: [5]", b"i: --5", b"i:", b"f: 0x10"),
    *(b"b: 2", b"type: DT_NOPE", b"s: abc", b's: "a\nb"', b"list { i: [1,] }", b"list { i: [1 2] }", b"list < }"),
    *(b"list {", b"}", b"3: 5", b"nope: 1", b"[a.b]: 1", b"i: 1 // c", b"tensor { int_val: [1, 2147483648] }"),
]


def read(text, kind="AttrValue"):
    return parse_text("file", text, kind, may_quote=True)


@pytest.mark.parametrize("text", [*ACCEPTED, *ONLY_PYTHON])
def test_what_is_read_and_what_is_objected_to(text):
    message, objection = read(text)
    assert message == text_format.Parse((ACCEPTED | ONLY_PYTHON)[text], new_message("AttrValue"))
    assert (objection is None) == (text in ACCEPTED)


@pytest.mark.parametrize("text", MALFORMED)
def test_malformed_text_gets_a_place(text):
    with pytest.raises(InputError, match=r"^file:1:\d+: error: this AttrValue is malformed"):
        read(text)


def test_what_protobuf_prints_reads_back():
    generator = random.Random(0)
    model = text_format.Parse(MODEL, new_message("SavedModel"), descriptor_pool=pool())
    tensor = model.meta_graphs[0].graph_def.node[0].attr["value"].tensor
    tensor.tensor_content = generator.randbytes(20_000)
    tensor.double_val.extend(generator.gauss() * 10.0 ** generator.randint(-30, 30) for _ in range(500))
    tensor.int64_val.extend(generator.getrandbits(63) - 2**62 for _ in range(500))
    for is_short in (False, True):
        text = text_format.MessageToString(model, as_one_line=is_short, use_short_repeated_primitives=is_short)
        assert read(text.encode(), "SavedModel") == (model, None)


def test_mutated_text_is_read_or_refused():
    generator = random.Random(0)
    seeds = [*ACCEPTED, *ONLY_PYTHON, *MALFORMED]
    for _ in range(500):
        first, second = generator.choices(seeds, k=2)
        with suppress(InputError):
            read(first[: generator.randrange(len(first) + 1)] + second[generator.randrange(len(second)) :])


def test_a_long_constant_takes_a_few_times_its_size():
    text = b'tensor { tensor_content: "' + rb"\001a\\" * 100_000 + b'" }'
    read(b"tensor { float_val: [1, 2] }")
    tracemalloc.start()
    read(text)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 12 * len(text)
