import gzip
import random

import pytest
from graphs import FLOAT, STRING, X, floats, meta_graph, node, save, signature
from warmups import WARMUP, classify, field, multi_inference, predict, records, regress, tensor

import tfacts
from tfacts.formats import tf_records

GRAPH = (
    X
    + node("k", "Placeholder", dtype=FLOAT)
    + floats("y", "Neg", "x", "^k")
    + node("examples", "Placeholder", dtype=STRING)
    + node("score", "StringToNumber", "examples")
)
SIGNATURES = (
    signature(
        "serving_default",
        {"x": ("x:0", "FLOAT", [-1]), "k": ("k:0", "FLOAT", [2])},
        {"y": "y:0"},
        f'defaults {{ key: "k" value {{ {tensor()} }} }}',
    )
    + signature("classes", {"inputs": "examples:0"}, {"scores": "score:0"})
    + signature("value", {"inputs": "examples:0"}, {"outputs": "score:0"})
)
GOOD = predict({"x": tensor()})
CLASSIFY, REGRESS = ("m", "classes", "classify"), ("m", "value", "regress")
ALL_KINDS = [
    GOOD,
    predict({"x": tensor(sizes=[5]), "k": tensor()}, "serving_default", ["y"]),
    classify("classes"),
    regress("value"),
    multi_inference(CLASSIFY, REGRESS),
    b"",
]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model" / WARMUP).parent.mkdir(parents=True)
    return save(tmp_path / "model", meta_graph(GRAPH, SIGNATURES))


def check(folder, content, **selection):
    (folder / WARMUP).write_bytes(content)
    return tfacts.load(folder, **selection).check()


def keys(report):
    return [key.removesuffix(f":{WARMUP}") for finding in report.findings for key in finding.keys]


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


def test_the_framing_is_tensorflows():
    assert records(b"hello").hex() == "0500000000000000eab2043e68656c6c6fbb1f1c19"


@pytest.mark.parametrize(
    "content", [b"", records(*ALL_KINDS), records(GOOD) + b"\n" * 11, records(GOOD) * 1000], ids=len
)
def test_a_good_file(folder, content):
    assert not check(folder, content).findings


@pytest.mark.parametrize(
    ("content", "cause", "words"),
    [
        (GOOD, "not-records", "TFRecord"),
        (b"version https://git-lfs.github.com/spec/v1\n", "lfs-pointer", "Git LFS"),
        (gzip.compress(records(GOOD), mtime=0), "not-records", "uncompressed"),
        (records(GOOD) + b"\n" * 12, "length", "record 2"),
        (flipped(records(GOOD), 14), "data", "record 1"),
        (records(GOOD, GOOD)[:-1], "truncated", "record 2"),
        (records(GOOD, b"\xff"), "not-a-log", "record 2"),
        (records(GOOD) * 1001 + b"junk that no server comes to", "too-many", "1,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read(folder, content, cause, words):
    report = check(folder, content)
    assert keys(report) == [cause] and report.findings[0].severity == "error" and words in report.findings[0].message


def test_a_folder_in_place_of_the_file(folder):
    (folder / WARMUP).mkdir()
    assert keys(tfacts.load(folder).check()) == ["unreadable"]


@pytest.mark.parametrize(
    ("record", "key"),
    [
        (field(5, b""), "log-type:session_run"),
        (field(7, b""), "log-type:predict_streamed"),
        (predict({"x": tensor()}, "old"), "no-signature:old"),
        (predict({"x": tensor(), "z": tensor()}), "unknown-input:z"),
        (predict({"k": tensor()}), "missing-input:x"),
        (predict({"old": tensor(), "older": tensor()}), "renamed-input:x"),
        (predict({"x": tensor("INT32")}), "dtype:x"),
        (predict({"x": tensor(values='tensor_content: "abc"')}), "bad-tensor:x"),
        (predict({"x": tensor(sizes=[-1])}), "bad-tensor:x"),
        (predict({"x": tensor(sizes=[2**40] * 2)}), "bad-tensor:x"),
        (predict({"x": tensor("INVALID")}), "bad-tensor:x"),
        (predict({"x": tensor()}, outputs=["z"]), "unknown-output:z"),
        (predict({"x": tensor()}, outputs=["y", "y"]), "repeated-output:y"),
        (classify("classes", examples=0), "no-examples:classify"),
        (classify("value"), "misfit:value"),
        (regress("classes"), "misfit:classes"),
        (multi_inference(CLASSIFY, ("m", "value", "classify")), "misfit:value"),
        (multi_inference(), "tasks:has no task"),
        (multi_inference(CLASSIFY, CLASSIFY), "tasks:has two tasks for one signature"),
        (multi_inference(CLASSIFY, ("other", *REGRESS[1:])), "tasks:has tasks for different models"),
        (multi_inference(("", *REGRESS[1:])), "tasks:has a task that names no model"),
        (multi_inference(("m", "value", "predict")), "tasks:has a task whose method is neither Classify nor Regress"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_only_the_first_request_that_fails_is_reported(folder, record, key):
    report = check(folder, records(GOOD, record, predict({}), b"\xff"))
    assert keys(report) == [key] and report.findings[0].severity == "error" and "record 2" in report.findings[0].message


@pytest.mark.parametrize(("name", "sizes"), [("x", [2, 1]), ("k", [3])])
def test_another_shape_than_the_declared_one_is_a_warning(folder, name, sizes):
    report = check(folder, records(predict({"x": tensor(), name: tensor(sizes=sizes)})))
    assert keys(report) == [f"shape:{name}"] and report.findings[0].severity == "warning"


def test_a_request_that_needs_a_bad_default_fails(folder):
    save(folder, meta_graph(GRAPH, SIGNATURES.replace(f"{{ {tensor()} }}", f"{{ {tensor('INT32')} }}")))
    assert keys(check(folder, records(GOOD))) == ["missing-input:k", "unusable:k"]


def test_requests_are_not_held_against_the_users_own_signature(folder):
    assert not check(folder, records(GOOD), inputs=["x", "k"], outputs=["y"]).findings


def test_a_long_record_is_verified_without_being_parsed(folder, monkeypatch):
    monkeypatch.setattr(tf_records, "MOST_RECORD_BYTES", 10)
    monkeypatch.setattr(tf_records, "_CHUNK_BYTES", 7)
    content = records(predict({}, "a name that the model lacks"))
    report = check(folder, content)
    assert not report.findings and "too long" in report.blind_spots[0].text
    assert keys(check(folder, flipped(content, 30))) == ["data"]


def test_nothing_is_quoted_of_a_file_outside_the_folder(folder, tmp_path):
    (folder / WARMUP).symlink_to(tmp_path / "elsewhere")
    assert not check(folder, records(*ALL_KINDS)).findings
    secret = predict({"x": tensor(), "secret1": tensor(), "secret2": tensor()}, outputs=["secret3"])
    report = check(folder, records(secret, multi_inference(("secret4", "secret5", "secret6"))))
    tfacts.load(folder).write_facts(tmp_path / "facts")
    assert len(keys(report)) == 3 and "secret" not in repr(report)
    assert not any(b"secret" in each.read_bytes() for each in (tmp_path / "facts").glob("*.facts"))


def mutated(data, chance):
    position = chance.randrange(len(data) + 1)
    added, removed = chance.choice([(1, 1), (1, 1), (0, 1), (2, 0)])
    return data[:position] + bytes(chance.choices(range(130), k=added)) + data[position + removed :]


def test_a_mutated_file_gets_findings_or_none(folder):
    """Every other change is made inside a record, whose checksums would otherwise hide it from the parser."""
    model, chance, rules = tfacts.load(folder), random.Random(0), set()
    for number in range(60):
        content = (
            mutated(records(*ALL_KINDS), chance) if number % 2 else records(mutated(chance.choice(ALL_KINDS), chance))
        )
        (folder / WARMUP).write_bytes(content)
        rules |= {finding.rule for finding in model.check().findings}
    assert rules == {"unreadable-warmup", "warmup-request-fails"}
