"""Nodes against the kernels of a CPU and of XLA."""

import pytest
from faulty_nodes import FLOATS, NO_KERNEL, as_function, cast, load, placed, verdicts
from graphs import FLOAT, INT, STRING, const, floats, node

DOUBLE, ONES = "type: DT_DOUBLE", "list { i: 1 i: 1 i: 1 i: 1 }"
NCHW = {"data_format": 's: "NCHW"'}
MISSING = [("missing-kernel", "error")]


def test_the_finding_names_the_type(tmp_path):
    (finding,) = load(tmp_path, placed(NO_KERNEL, "reached")).check().findings
    assert "Cholesky with T = float16 has no CPU kernel" in finding.message


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        (floats("n", "TPUReplicatedInput", "x", N="i: 1"), MISSING),
        (floats("n", "DepthToSpace", "x", block_size="i: 2", **NCHW), MISSING),
        (floats("n", "DepthToSpace", "x", block_size="i: 2"), []),
        (floats("n", "Neg", "x", _kernel='s: "other"'), MISSING),
        (floats("n", "AccumulateNV2", "x", N="i: 1", shape="shape {}"), []),
    ],
)
def test_kernels_of_unreached_nodes(tmp_path, nodes, expected):
    assert verdicts(tmp_path, placed(nodes, "unreached")) == expected


def test_a_declared_op_brings_its_kernels(tmp_path):
    assert verdicts(tmp_path, placed(NO_KERNEL, "reached"), custom_ops=["Cholesky"]) == []


@pytest.mark.parametrize(
    ("types", "expected"),
    [
        (["STRING"], MISSING),
        (["BOOL", "COMPLEX64", "QINT8"], []),
        (["FLOAT8_E5M2", "INT32", "INT4", "INT8"], []),
        (["INT32", "FLOAT8_E5M2"], MISSING),
        (["INT4", "INT32"], MISSING),
    ],
)
def test_casts(tmp_path, types, expected):
    names = ["x", *(f"c{number}" for number in range(len(types))), "n"]
    types = [FLOAT, *(f"type: DT_{each}" for each in types), FLOAT]
    nodes = "".join(map(cast, names[1:], names, types, types[1:]))
    assert sorted(set(verdicts(tmp_path, placed(nodes, "needed")))) == expected
    assert verdicts(tmp_path, placed(nodes, "unreached")) == []


def convolution(type):
    middle = node("b", "Conv2D", "a", "a", T=type, strides=ONES, padding='s: "SAME"', **NCHW)
    return cast("a", "x", FLOAT, type) + middle + cast("n", "b", type, FLOAT)


@pytest.mark.parametrize(
    ("type", "place", "severities"),
    [(FLOAT, "needed", ["warning"]), (DOUBLE, "needed", ["error"]), (DOUBLE, "unreached", []), (FLOAT, "compiled", [])],
)
def test_channels_first(tmp_path, type, place, severities):
    assert verdicts(tmp_path, placed(convolution(type), place)) == [("channels-first", each) for each in severities]


def test_xla_needs_a_kernel_for_what_it_cannot_fold(tmp_path):
    parse = node("n", "StringToNumber", "text")
    varying, constant = floats("text", "AsString", "x") + parse, const("text", 'string_val: "1"', "STRING") + parse
    assert set(verdicts(tmp_path, placed(varying, "compiled"))) == {("missing-xla-kernel", "error")}
    assert verdicts(tmp_path, placed(varying, "needed")) == []
    assert verdicts(tmp_path, placed(constant, "compiled")) == []


@pytest.mark.parametrize("condition", ["x", "size"])
def test_xla_compiles_a_branch_even_if_it_knows_the_condition(tmp_path, condition):
    functions = {"then_branch": 'func { name: "g" }', "else_branch": 'func { name: "g" }'}
    choice = node(
        "n", "If", condition, "x", Tcond=FLOAT if condition == "x" else INT, Tin=FLOATS, Tout=FLOATS, **functions
    )
    strings = as_function("g", floats("text", "AsString", "x") + node("n", "StringToNumber", "text"))
    graph = placed(floats("size", "Size", "x") + choice, "compiled") + strings
    assert {each for _, each in verdicts(tmp_path, graph)} == {"error"}


def test_xla_takes_no_strings(tmp_path):
    graph = placed(const("n"), "compiled").replace(f'name: "x" {FLOAT}', f'name: "x" {STRING}')
    assert ("missing-xla-kernel", "error") in verdicts(tmp_path, graph)


def test_tf_serving_has_xla_off(tmp_path):
    (finding,) = load(tmp_path, placed(floats("n", "Neg", "x"), "compiled")).check().findings
    assert (finding.rule, finding.severity) == ("needs-xla", "warning")
