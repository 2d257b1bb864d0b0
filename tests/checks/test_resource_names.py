"""The checks of the names of resources, and of tables that are filled twice."""

import pytest
from graphs import FLOAT, INT, STRING, const, handle, node
from packages import hash_table, package, summary
from served import INT64, fill, table

CONFLICT, INVALID = "resource-name-conflict", "invalid-resource-name"
DIFFERENT = "initializers:words"


def fill_with_two(name, on, second="b"):
    keys = const("two_keys", f'string_val: ["a", "{second}"]', "STRING", [2]) + const("two_values", "", "INT64", [2])
    return keys + node(name, "LookupTableImportV2", on, "two_keys", "two_values", Tin=STRING, Tout=INT64)


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (table("u") + fill("again", "u"), set()),
        (table("u", shared="other") + fill("again", "u", key="b"), set()),
        (table("u") + fill("again", "u", key="b"), {("error", DIFFERENT)}),
        (table("u", values=INT) + fill("again", "u"), {("error", "types:words")}),
        (handle("words") + const("one") + node("again", "AssignVariableOp", "words", "one", dtype=FLOAT), set()),
        (fill("again"), set()),
        (fill("again", key="b"), {("warning", DIFFERENT)}),
        (fill_with_two("again", "t"), {("error", DIFFERENT)}),
    ],
)
def test_a_table_and_a_second_initializer(tmp_path, second, expected):
    assert summary(package(tmp_path, table() + fill() + second, ["fill", "again"]), CONFLICT) == expected


def test_a_second_initializer_counts_the_keys_that_the_table_holds_once(tmp_path):
    again = node("again", "LookupTableImportV2", "t", "two_keys", "two_values", Tin=STRING, Tout=INT64)
    for second, expected in ("b", set()), ("a", {("error", DIFFERENT)}):
        model = package(tmp_path, table() + fill_with_two("fill", "t", second) + again, ["fill", "again"])
        assert summary(model, CONFLICT) == expected


@pytest.mark.parametrize(("dtype", "expected"), [(FLOAT, set()), (INT, {("error", "types:v")})])
def test_variables_that_share_a_name(tmp_path, dtype, expected):
    other = node("w", "VarHandleOp", dtype=dtype, shape="shape {}", shared_name='s: "v"')
    assert summary(package(tmp_path, handle("v") + other, ["v", "w"]), CONFLICT) == expected


def variable(op, **names):
    return node("t", op, dtype=FLOAT, shape="shape {}", **names)


@pytest.mark.parametrize(
    ("maker", "expected"),
    [
        (hash_table(container='s: ".a/b-1"', shared_name='s: "a_ b"'), None),
        (hash_table(container='s: "a_b"'), "container:a_b"),
        (hash_table(container='s: "-a"'), "container:-a"),
        (hash_table(shared_name='s: "_a"'), "shared_name:_a"),
        (variable("VariableV2", container='s: "a_b"'), "container:a_b"),
        (variable("VarHandleOp", container='s: "a_b"', shared_name='s: "_a"'), None),
    ],
)
def test_a_name_is_refused_when_its_op_runs(tmp_path, maker, expected):
    assert summary(package(tmp_path / "run", maker, ["t"]), INVALID) == ({("error", expected)} if expected else set())
    assert not summary(package(tmp_path / "unused", maker), INVALID)
