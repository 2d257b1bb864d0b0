"""Nodes against the kernels of a CPU."""

import pytest
from faulty_nodes import NO_KERNEL, cast, load, placed, verdicts
from graphs import FLOAT, floats, node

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
