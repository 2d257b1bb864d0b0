import re

import pytest
from graphs import FLOAT, call, floats, function, inner, meta_graph, node, save, shape, signature
from unshaped_modules import ALIASES, CASES

import tfacts

INFER = "tf-shape-inference"


def function_types(model):
    rows = model.query('function(_f, name, _), attribute(_f, "function_type", type)').rows
    types = {name: re.sub(r"tensor<([0-9?*x]*)xf32>", r"\1", type) for name, type in rows}
    return {name: type.rpartition(" -> ")[2] if name == "main" else type for name, type in types.items()}


@pytest.mark.parametrize("case", CASES)
def test_the_types_of_functions(case):
    text, expected = CASES[case]
    once = tfacts.parse(ALIASES + text).rewrite(INFER)
    assert function_types(once).items() >= expected.items()
    assert tfacts.parse(once.to_mlir()).rewrite(INFER).to_mlir() == once.to_mlir()


X = node("x", "Placeholder", dtype=FLOAT, shape="shape { unknown_rank: true }")
RELU = function("relu", {"v": FLOAT}, {"y": "r:activations:0"}, inner("r", "Relu", "v", T=FLOAT))
GRAPH = X + floats("hidden", "Relu", "x") + call("y", "relu", {"hidden": FLOAT}) + RELU
SERVE = signature("serve", {"x": ("x:0", "FLOAT", [-1, 3])}, {"y": ("y:0", "FLOAT")})
OBJECT_GRAPH = 'object_graph_def { concrete_functions { key: "relu" value {} } }'


def node_types(model):
    rows = model.query('string_attribute(_op, "_mlir_name", name), result(_op, 0, _v), value_type(_v, type)').rows
    return {name: type.removeprefix("tensor<").removesuffix("xf32>") for name, type in rows}


@pytest.mark.parametrize(
    ("more_nodes", "rest", "expected"),
    [
        ("", "", {"hidden": "?x3", "y": "?x3", "r": "?x3"}),
        ("", OBJECT_GRAPH, {"hidden": "?x3", "y": "?x3", "r": "?x3"}),
        (node("z", "Placeholder", dtype=FLOAT) + call("idle", "relu", {"z": FLOAT}), "", {"y": "?x3", "r": "*"}),
        (floats("loss", "Neg", "hidden"), "", {"x": "*", "hidden": "*", "y": "?x3", "r": "?x3"}),
        ("", signature("inner", {"h": ("hidden:0", "FLOAT", [5, 3])}, {"y": "y:0"}), {"hidden": "*", "y": "?x3"}),
        ("", signature("inner", {"h": ("hidden:0", "FLOAT")}, {"y": "y:0"}), {"x": "?x3", "y": "*", "r": "*"}),
    ],
    ids=["alone", "object graph", "idle call", "training node", "fed alike", "fed anything"],
)
def test_a_graph_is_narrowed_only_where_the_requests_are_all_that_runs(tmp_path, more_nodes, rest, expected):
    once = tfacts.load(save(tmp_path, meta_graph(GRAPH + more_nodes, SERVE + rest))).rewrite(INFER)
    assert node_types(once).items() >= expected.items()
    assert once.rewrite(INFER).to_mlir() == once.to_mlir()


@pytest.mark.parametrize(("has_idle_writer", "expected"), [(False, "2x3"), (True, "*")])
def test_a_variable_that_other_code_may_reshape_has_no_known_shape(tmp_path, has_idle_writer, expected):
    graph = X + node("v", "VarHandleOp", dtype=FLOAT, shape="shape { unknown_rank: true }", shared_name='s: "v"')
    graph += node("first", "Const", dtype=FLOAT, value=f"tensor {{ dtype: DT_FLOAT tensor_{shape(2, 3)} }}")
    graph += node("init", "AssignVariableOp", "v", "first", dtype=FLOAT) + node("y", "ReadVariableOp", "v", dtype=FLOAT)
    graph += node("idle", "AssignVariableOp", "v", "x", dtype=FLOAT) * has_idle_writer
    rest = SERVE + signature("__saved_model_init_op", {}, {"__saved_model_init_op": "init"})
    rewritten = tfacts.load(save(tmp_path, meta_graph(graph, rest))).rewrite(INFER)
    assert node_types(rewritten)["y"] == expected
    assert [each.place.rpartition(":")[2] for each in rewritten.diagnostics] == ["idle"] * has_idle_writer


def test_a_saved_model_gets_the_shapes_of_its_outputs_and_no_other_change(rewrite):
    other = signature(
        "one", {"x": ("x:0", "FLOAT", [1, 3])}, {"y": ("y:0", "FLOAT", [-1, -1]), "z": ("y:0", "FLOAT", [7])}
    )
    before, after = rewrite(GRAPH, SERVE + other), rewrite(GRAPH, SERVE + other, INFER)
    assert after.meta_graph.graph_def == before.meta_graph.graph_def
    declared = after.model.query('signature_tensor(_e, "output", key, _, _, shape), entry_point(_e, name, _)').rows
    assert set(declared) == {("y", "[?, 3]", "serve"), ("y", "[1, 3]", "one"), ("z", "[7]", "one")}


@pytest.mark.parametrize("pipeline", ["serving", "tpu"])
def test_the_pipelines_start_from_what_the_signature_declares(tmp_path, pipeline):
    model = tfacts.load(save(tmp_path, meta_graph(GRAPH, SERVE + OBJECT_GRAPH))).rewrite(pipeline=pipeline)
    assert function_types(model)["serve"] == "(?x3) -> ?x3"
    assert "tensor<*x" not in model.to_mlir()


def test_opt_has_the_pass(cli):
    text = ALIASES + CASES["islands"][0]
    assert "-> tensor<2x3xf32> {" in cli("opt", "--tf-shape-inference", stdin=text).stdout
