"""Nodes against the definitions of their ops, in the newest release and in older ones."""

import pytest
from faulty_nodes import PADDINGS, answer, cast, load, placed, verdicts
from graphs import FLOAT, INT, const, floats, node

INT64 = "type: DT_INT64"


@pytest.mark.parametrize(
    ("nodes", "text"),
    [
        (PADDINGS + floats("n", "MirrorPad", "x", "p"), "MirrorPad lacks the attribute 'mode'"),
        (PADDINGS + floats("n", "MirrorPad", "x", "p", mode='s: "WRAP"'), 'may not be "WRAP"'),
        (floats("n", "Squeeze", "x", squeeze_dims="list { f: 1 }"), "holds list(float) instead of list(int)"),
        (floats("n", "AddN", "x", N='s: "1"'), "holds string instead of int"),
        (floats("n", "DepthToSpace", "x", block_size="i: 1"), "has the size 1, and needs at least 2"),
        (floats("n", "AddN", "x", N="i: 4000000000000"), "too few inputs"),
        (floats("n", "BatchMatrixInverse", "x") + "versions { producer: 13 }", "removed in graph version 13"),
    ],
)
def test_one_error_names_the_fault(tmp_path, nodes, text):
    (finding,) = load(tmp_path, placed(nodes, "reached")).check().findings
    assert finding.severity == "error"
    assert text in finding.message


@pytest.mark.parametrize(
    "nodes",
    [
        floats("n", "Squeeze", "x", squeeze_dims="list {}"),
        floats("n", "Squeeze", "x", squeeze_dims=""),
        floats("n", "Neg", "x", _private="i: 1"),
        floats("n", "BatchMatrixInverse", "x") + "versions { producer: 12 }",
    ],
)
def test_near_misses(tmp_path, nodes):
    assert verdicts(tmp_path, placed(nodes, "reached")) == []


def test_an_identity_of_nothing_stops_the_load(tmp_path):
    assert verdicts(tmp_path, placed(floats("n", "Identity"), "unreached")) == [("wrong-inputs", "error")]


def top_k(index_type):
    largest = const("k", "int_val: 1", "INT32") + floats("top", "TopKV2", "x", "k", index_type=index_type)
    return largest + cast("n", "top:1", index_type, FLOAT) + answer("n")


def test_an_ignored_attribute_that_sets_a_type(tmp_path):
    assert verdicts(tmp_path, top_k(INT64), tf_version="2.12") == [("ignored-attribute", "error")]
    assert verdicts(tmp_path, top_k(INT64), tf_version="2.13") == []
    assert verdicts(tmp_path, top_k(INT), tf_version="2.12") == []


def test_other_ignored_attributes(tmp_path):
    newer = placed(floats("n", "MatMul", "x", "x", grad_a="b: true"), "reached")
    assert verdicts(tmp_path, newer, tf_version="2.8") == [("ignored-attribute", "warning")]
    assert verdicts(tmp_path, newer) == []
    labelled = node("n", "VarHandleOp", dtype=FLOAT, shape="shape {}", debug_name='s: "v/"')
    assert verdicts(tmp_path, placed(labelled, "awaited"), tf_version="2.8") == []
    unheard_of = placed(node("n", "Neg", "x", T=FLOAT, novel="b: true"), "reached")
    assert verdicts(tmp_path, unheard_of) == [("ignored-attribute", "note")]


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        (floats("n", "MatMul", "x", "x", transpose_a="i: 1"), ("invalid-attribute", "error")),
        (floats("n", "MatMul", "x", "x", grad_a="i: 1"), ("latent-fault", "warning")),
        (floats("n", "BiasAdd", "x", "x", data_format="i: 1"), ("latent-fault", "warning")),
    ],
)
def test_a_faulty_attribute_that_fusion_may_drop_is_only_a_warning(tmp_path, nodes, expected):
    assert verdicts(tmp_path, placed(nodes, "reached")) == [expected]
