"""Calls against their functions, and functions against their own signatures."""

import pytest
from faulty_nodes import HALF, answer, as_function, branch, cast, verdicts
from graphs import FLOAT, call, const, function, node

ERROR, WARNING = [("call-mismatch", "error")], [("latent-fault", "warning")]
CALL = call("c", "f", {"x": FLOAT})
TAKES_TWO = function("f", {"x": FLOAT, "z": FLOAT}, {"y": "x"}, "")
TAKES_HALF = function("f", {"x": HALF}, {"y": "n:y:0"}, cast("n", "x", HALF, FLOAT).replace("node {", "node_def {"))
TAKES_NONE = function("f", {}, {"y": "n:output:0"}, const("n").replace("node {", "node_def {"))
RETURNS_HALF = as_function("f", cast("n", "x", FLOAT, HALF))
RETURNS_NONE = function("f", {"x": FLOAT}, {}, "")


@pytest.mark.parametrize("callee", [TAKES_TWO, TAKES_HALF, TAKES_NONE, RETURNS_HALF, RETURNS_NONE])
def test_a_call_must_fit_only_if_it_runs(tmp_path, callee):
    assert verdicts(tmp_path, callee + CALL + answer("c")) == ERROR
    assert verdicts(tmp_path, callee + CALL + answer("x")) == []


def test_a_branch_is_compared_at_load_only_if_it_is_lowered(tmp_path):
    assert verdicts(tmp_path, TAKES_TWO + branch("c", "f", is_lowered=True) + answer("x")) == ERROR
    assert verdicts(tmp_path, TAKES_TWO + branch("c", "f", is_lowered=False) + answer("c")) == WARNING


def test_grappler_hides_a_wrong_declaration_but_not_from_the_loader(tmp_path):
    declares_half = as_function("f", "", "x").replace(f'name: "y" {FLOAT}', f'name: "y" {HALF}')
    assert verdicts(tmp_path, declares_half + CALL + answer("c")) == WARNING
    assert verdicts(tmp_path, declares_half + branch("c", "f", is_lowered=True) + answer("x")) == ERROR


def test_result_types_of_the_wrong_kind_count_as_none(tmp_path):
    graph = as_function("f", "", "x") + CALL.replace(f'"Tout" value {{ list {{ {FLOAT} }} }}', '"Tout" value { f: 1 }')
    assert verdicts(tmp_path, graph + answer("c")) == [("invalid-attribute", "error")]
    assert verdicts(tmp_path, graph + answer("x")) == []


def test_a_call_by_name_is_checked_like_any_node(tmp_path):
    assert verdicts(tmp_path, TAKES_HALF + node("c", "f", "x") + answer("x")) == [("wrong-inputs", "error")]
    assert verdicts(tmp_path, RETURNS_HALF + node("c", "f", "x") + answer("c")) == ERROR
