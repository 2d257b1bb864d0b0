"""NaN in weights and constants."""

import struct
from math import inf, nan

import pytest
from checkpoints import Tensor, checkpoint
from graphs import FLOAT, call, const, floats, function, inner, node
from restored_models import Model, reference, resource, restore, restore_all

import tfacts

BOOL, INT = "type: DT_BOOL", "type: DT_INT32"
# `x` and `flag` are not constant, and need no feed.
INPUTS = (
    const("one")
    + floats("x", "Exp", "one")
    + floats("flag", "Greater", "x", "one")
    + const("row", "int_val: 0", "INT32", [1])
)
W = restore("w") + resource("w", 2) + restore_all("w/set")
NAN = const("nan", "float_val: nan")
SOME = const("some", "float_val: [1, nan]", shape=[2])
FIRST_ROW = {"Tparams": FLOAT, "Tindices": INT}
DOUBLE = function("double", {"a": FLOAT}, {"b": "sum:z:0"}, inner("sum", "AddV2", "a", "a", T=FLOAT))
DEFAULT_TRUE = const("true", "bool_val: true", "BOOL")


@pytest.fixture
def found(tmp_path):
    def run(graph, weights=(1, nan), **options):
        files = checkpoint({"w": Tensor(list(weights))}) if "restore_all" in graph else {}
        report = tfacts.load(Model(INPUTS + graph, files).save(tmp_path), **options).check()
        return [(each.severity, *each.subjects) for each in report.findings if each.rule == "nan-in-weights"]

    return run


@pytest.mark.parametrize(
    ("graph", "severity"),
    [
        (floats("y", "Mul", "x", "w/read"), "error"),
        (floats("m", "Mul", "x", "w/read") + floats("y", "Relu", "m"), "error"),
        (DOUBLE + call("y", "double", {"w/read": FLOAT}), "error"),
        (DEFAULT_TRUE + floats("s", "SelectV2", "true", "w/read", "x") + floats("y", "Neg", "s"), "error"),
        (node("g", "Gather", "w/read", "row", **FIRST_ROW) + floats("y", "Neg", "g"), "warning"),
        (node("y", "ResourceGather", "w", "row", dtype=FLOAT, Tindices=INT), "warning"),
        (floats("y", "Identity", "w/read"), "warning"),
        (
            DOUBLE
            + call("lost", "double", {"w/read": FLOAT})
            + call("kept", "double", {"x": FLOAT})
            + floats("y", "Neg", "kept", "^lost"),
            None,
        ),
        (floats("y", "Neg", "x") + floats("slot", "Mul", "x", "w/read"), None),
        (floats("y", "Neg", "x", "^w/read"), None),
        (floats("y", "ZerosLike", "w/read"), None),
        (floats("bad", "IsNan", "w/read") + floats("y", "SelectV2", "bad", "x", "w/read"), None),
        (DEFAULT_TRUE + floats("s", "SelectV2", "true", "x", "w/read") + floats("y", "Neg", "s"), None),
    ],
)
def test_a_variable(found, graph, severity):
    assert found(W + graph) == ([(severity, "w")] if severity else [])


def test_a_reference_variable(found):
    assert found(restore("w") + reference("w", 2) + restore_all("w/set") + floats("y", "Neg", "w")) == [("error", "w")]


def test_infinity_and_unread_data_are_no_nan(found):
    graph = W + floats("y", "Neg", "w/read")
    assert found(graph, weights=(inf, -inf)) == found(graph, verify_weights=False) == []


def test_a_variable_that_a_request_sets_may_start_as_nan(found):
    reset = node("reset", "AssignVariableOp", "w", "x", dtype=FLOAT) + node(
        "new", "ReadVariableOp", "w", "^reset", dtype=FLOAT
    )
    assert found(W + reset + floats("y", "Neg", "new")) == []


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (floats("y", "RealDiv", "x", "nan"), [("error", "nan")]),
        (floats("y", "AddV2", "x", "some"), [("error", "some")]),
        (node("y", "Gather", "some", "row", **FIRST_ROW), [("warning", "some")]),
        (
            const("all", "float_val: nan", shape=[9]) + node("y", "Gather", "all", "row", **FIRST_ROW),
            [("warning", "all")],
        ),
        (const("all", f"float_val: {[nan] * 200}", shape=[200]) + floats("y", "Identity", "all"), []),
        (floats("y", "Identity", "nan"), []),
        (floats("s", "SelectV2", "flag", "x", "nan") + floats("y", "Neg", "s"), []),
        (floats("m", "Mul", "x", "nan") + floats("y", "SelectV2", "flag", "x", "m"), []),
        (floats("fill", "Fill", "row", "nan") + floats("y", "Neg", "fill"), []),
        (floats("ones", "OnesLike", "x") + floats("y", "Mul", "ones", "nan"), []),
        (
            floats("s", "Switch", "x", "flag")
            + floats("m", "Mul", "s:1", "nan")
            + floats("y", "Merge", "s", "m", N="i: 2"),
            [],
        ),
    ],
)
def test_a_constant(found, graph, expected):
    assert found(NAN + SOME + graph) == expected


@pytest.mark.parametrize("last", [nan, -inf])
@pytest.mark.parametrize("field", ["tensor_content", "float_val"])
def test_a_large_constant_is_searched_in_a_model_and_in_mlir(tmp_path, field, last):
    values = [*range(199), last]
    packed = '"{}"'.format("".join(f"\\{byte:03o}" for byte in struct.pack("<200f", *values)))
    graph = const("y", f"{field}: {values if field == 'float_val' else packed}", shape=[200])
    model = tfacts.load(Model(graph, {}).save(tmp_path))
    for each in (model, tfacts.parse(model.to_mlir())):
        assert len(each.query("nan_constant")) == (last is nan)
