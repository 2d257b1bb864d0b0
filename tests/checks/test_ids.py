"""Ids from lookups that can fall outside an embedding."""

import re

import pytest
from graphs import FLOAT, INT, STRING, call, const, floats, function, handle, inner, node, signature
from restored_models import strings
from served import BOOL, INT64, init, table
from shaped_graphs import gather, integers, loud_findings, reshape, serving, weights


def number(name, value):
    return integers(name, value, dtype="INT64", shape=())


def longs(name, op, *inputs, **attributes):
    return node(name, op, *inputs, T=INT64, **attributes)


def with_number(name, op, source, value):
    return number(f"{name}/by", value) + longs(name, op, source, f"{name}/by")


def look_up(default=-1, keys="x", name="ids"):
    return number(f"{name}/default", default) + node(
        name, "LookupTableFindV2", "t", keys, f"{name}/default", Tin=STRING, Tout=INT64
    )


def hashed(buckets, name="ids"):
    return node(name, "StringToHashBucketFast", "x", num_buckets=f"i: {buckets}")


def embed(rows, ids="ids"):
    return weights("rows", rows, 2) + gather("y", "rows", ids, INT64)


WORDS = strings("keys", "a", "b", "c") + integers("values", 0, 1, 2, dtype="INT64")
WORDS += node("fill", "LookupTableImportV2", "t", "keys", "values", Tin=STRING, Tout=INT64)
BUCKETS = (
    look_up()
    + hashed(2, "bucket")
    + node("size", "LookupTableSizeV2", "t")
    + longs("spare", "AddV2", "bucket", "size")
    + with_number("known", "NotEqual", "ids", -1)
    + longs("either", "SelectV2", "known", "ids", "spare")
)
MASKED = (
    look_up()
    + with_number("valid", "GreaterEqual", "ids", 0)
    + node("where", "Where", "valid", T=BOOL)
    + reshape("flat", "where", -1).replace(FLOAT, INT64)
    + node("kept", "Gather", "ids", "flat", Tparams=INT64, Tindices=INT64)
)


@pytest.fixture
def stray(tmp_path):
    """The ids that are reported."""

    def run(graph, filler=WORDS, rest="", files=None):
        rest += serving(x=[-1], dtype="STRING") + init("fill")
        findings = loud_findings(tmp_path, table() + filler + graph, rest, files, dtype="STRING")
        assert {(each.rule, each.severity) for each in findings} <= {("id-out-of-range", "warning")}
        return sorted(int(re.search(r"the id (-?\d+)", each.message)[1]) for each in findings)

    return run


@pytest.mark.parametrize(
    ("graph", "ids"),
    [
        (look_up() + embed(3), [-1]),
        (look_up(0) + embed(3), []),
        (look_up(3) + embed(3), [3]),
        (look_up(0) + embed(2), [2]),
        (look_up(5) + embed(2), [5]),
        (look_up() + with_number("next", "AddV2", "ids", 1) + embed(4, "next"), []),
        (look_up() + with_number("next", "AddV2", "ids", 1) + embed(3, "next"), [3]),
        (look_up(0) + with_number("next", "Sub", "ids", 1) + embed(3, "next"), [-1]),
        (look_up() + with_number("next", "Maximum", "ids", 0) + embed(3, "next"), []),
        (hashed(9) + with_number("next", "Minimum", "ids", 2) + embed(3, "next"), []),
        (hashed(9) + with_number("next", "Minimum", "ids", 3) + embed(3, "next"), [3]),
        (hashed(9) + with_number("next", "FloorMod", "ids", 3) + embed(3, "next"), []),
        (hashed(3) + embed(3), []),
        (hashed(4) + embed(3), [3]),
        (BUCKETS + embed(5, "either"), []),
        (BUCKETS + embed(4, "either"), [4]),
        (MASKED + embed(3, "kept"), []),
        (MASKED + embed(2, "kept"), [2]),
        (look_up(keys="keys") + embed(3), []),
    ],
)
def test_ids(stray, graph, ids):
    assert stray(graph) == ids


def test_a_variable_as_the_embedding(stray):
    graph = look_up() + handle("v", 3, 2) + node("y", "ResourceGather", "v", "ids", dtype=FLOAT, Tindices=INT64)
    filler = weights("w", 3, 2) + node("set", "AssignVariableOp", "v", "w", dtype=FLOAT)
    assert stray(graph, filler + WORDS.replace('input: "values"', 'input: "values" input: "^set"')) == [-1]


def test_an_id_that_the_model_asserts_on_is_left_to_it(stray):
    graph = look_up() + with_number("valid", "GreaterEqual", "ids", 0) + integers("axis", 0)
    graph += node("all", "All", "valid", "axis") + node("assert", "Assert", "all", "x", T=f"list {{ {STRING} }}")
    graph += longs("checked", "Identity", "ids", "^assert")
    assert stray(graph + embed(3, "checked")) == []
    assert stray(graph + embed(2, "checked")) == [2]


def test_two_lookups_through_one_function_are_not_confused(stray):
    same = function("same", {"a": INT64}, {"b": "copy:output:0"}, inner("copy", "Identity", "a", T=INT64))
    calls = same + call("few", "same", {"small": INT64}) + call("many", "same", {"large": INT64})
    graph = hashed(3, "small") + hashed(9, "large") + calls.replace(FLOAT, INT64) + weights("more", 9, 2)
    graph += gather("other", "more", "many", INT64) + gather("one", "rows", "few", INT64)
    graph += node("y", "AddV2", "one", "other", T=FLOAT)
    assert stray(graph + weights("rows", 3, 2)) == []
    assert stray(graph + weights("rows", 2, 2)) == [2]


def test_a_cycle_that_adds_to_an_id_ends(tmp_path):
    graph = hashed(3) + longs("both", "Pack", "ids", "next", N="i: 2") + with_number("next", "AddV2", "both", 1)
    findings = loud_findings(tmp_path, graph + embed(3, "next"), serving(x=[-1], dtype="STRING"), dtype="STRING")
    assert any("cycle" in each.message for each in findings)


@pytest.mark.parametrize(
    ("text", "settings", "ids"),
    [
        (b"a\nb\nc\n", {}, []),
        (b"a\nb\nc\nd\n", {}, [3]),
        (b"a\nb\nc\nd\n", {"vocab_size": "i: 3"}, []),
        (b"a\nb\nc\n", {"offset": "i: 1"}, [3]),
        (b"a\t7\nb\t0\n", {"key_index": "i: 0", "value_index": "i: 1"}, [7]),
        (b"a\t2\nb\t0\n", {"key_index": "i: 0", "value_index": "i: 1"}, []),
    ],
)
def test_a_vocabulary_file(stray, text, settings, ids):
    settings = {"key_index": "i: -2", "value_index": "i: -1"} | settings
    filler = const("file", 'string_val: "words"', "STRING")
    filler += node("fill", "InitializeTableFromTextFileV2", "t", "file", **settings)
    asset = 'asset_file_def { tensor_info { name: "file:0" } filename: "words" }'
    assert stray(look_up(0) + embed(3), filler, asset, {"assets/words": text}) == ids


def test_an_index_is_judged_by_the_shape_that_its_variable_is_given(tmp_path):
    graph = handle("v", 4, 2) + weights("grown", 10, 2) + node("init", "AssignVariableOp", "v", "grown", dtype=FLOAT)
    graph += node("rows", "ResourceGather", "v", "at", dtype=FLOAT, Tindices=INT) + floats("y", "Mul", "rows", "x")
    rest = serving(x=(-1, 2)) + signature("__saved_model_init_op", {}, {"__saved_model_init_op": "init"})
    assert loud_findings(tmp_path / "inside", graph + integers("at", 7), rest) == []
    assert [each.rule for each in loud_findings(tmp_path / "out", graph + integers("at", 10), rest)] == [
        "shape-conflict"
    ]


NUMBERS = node("numbers", "StringToNumber", "x", out_type=FLOAT)
SCORES = NUMBERS + reshape("column", "numbers", -1, 1) + weights("w", 1, 4) + floats("scores", "MatMul", "column", "w")


def bucketed(*boundaries):
    return NUMBERS + floats("ids", "Bucketize", "numbers", boundaries=f"list {{ f: [{', '.join(boundaries)}] }}")


def crossed(buckets):
    types = {"sparse_types": "list {}", "dense_types": f"list {{ {STRING} {STRING} }}", "internal_type": STRING}
    hashing = {"hashed_output": "b: true", "num_buckets": f"i: {buckets}", "hash_key": "i: 1", "out_type": INT64}
    return node("ids", "SparseCross", "x", "x", N="i: 0", **types, **hashing)


def best(axis):
    return (
        SCORES + integers("axis", axis, shape=()) + floats("ids", "ArgMax", "scores", "axis", Tidx=INT, output_type=INT)
    )


@pytest.mark.parametrize(
    ("graph", "source", "dtype", "last"),
    [
        (bucketed("0", "1"), "ids", INT, 2),
        (bucketed("0", "1", "inf"), "ids", INT, 2),
        (crossed(8), "ids:1", INT64, 7),
        (best(1), "ids", INT, 3),
        (best(-1), "ids", INT, 3),
        (SCORES + integers("k", 2, shape=()) + floats("ids", "TopKV2", "scores", "k"), "ids:1", INT, 3),
    ],
)
def test_the_last_bucket_or_class_needs_a_row(stray, graph, source, dtype, last):
    graph += gather("y", "rows", source, dtype)
    assert stray(graph + weights("rows", last, 2)) == [last]
    assert stray(graph + weights("rows", last + 1, 2)) == []


def test_the_best_of_an_open_number_of_scores_is_not_judged(stray):
    assert stray(best(0) + weights("rows", 1, 2) + gather("y", "rows", "ids")) == []
