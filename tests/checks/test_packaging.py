"""The checks of assets and of the names of resources."""

import pytest
from graphs import FLOAT, INT, STRING, const, node
from served import (
    FIND,
    READ_V,
    fill,
    found,
    init,
    table,
)


@pytest.mark.parametrize(
    ("second", "is_sound"),
    [
        (table("u") + fill("again", "u"), True),
        (table("u", shared="other") + fill("again", "u", key="b"), True),
        (table("u") + fill("again", "u", key="b"), False),
        (table("u", values=INT) + fill("again", "u"), False),
    ],
)
def test_tables_that_share_a_name(check, second, is_sound):
    report = check(table() + FIND + fill() + second + node("both", "NoOp", "^fill", "^again"), init("both"))
    assert found(report) == (set() if is_sound else {("resource-name-conflict", "words")})


@pytest.mark.parametrize(("dtype", "expected"), [(FLOAT, set()), (INT, {("resource-name-conflict", "v")})])
def test_variables_that_share_a_name(check, dtype, expected):
    other = node("w", "VarHandleOp", dtype=dtype, shape="shape {}", shared_name='s: "v"')
    graph = READ_V + other + const("one") + node("set", "AssignVariableOp", "w", "one", dtype=dtype)
    assert found(check(graph, init("set"))) == expected


def test_missing_asset(check):
    graph = (
        table()
        + FIND
        + const("file", 'string_val: "/data/words.txt"', "STRING")
        + node("same", "Identity", "file", T=STRING)
    )
    graph += node("fill", "InitializeTableFromTextFileV2", "t", "same")
    declared = init("fill") + 'asset_file_def { tensor_info { name: "file:0" } filename: "words.txt" }'
    assert found(check(graph, init("fill"))) == {("missing-asset", "/data/words.txt")}
    assert found(check(graph, declared)) == {("missing-asset", "words.txt")}
    assert found(check(graph, declared, {"assets/words.txt": b"a\n"})) == set()
