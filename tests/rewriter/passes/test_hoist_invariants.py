import pytest
from graphs import (
    FLOAT,
    INT,
    RESOURCE,
    X,
    call,
    const,
    fetching,
    floats,
    function,
    handle,
    inner,
    node,
    node_list,
    signature,
)

import tfacts

HOIST, ANY_SIZE = "hoist-invariants{cheap-work}", "hoist-invariants{cheap-work any-size}"


def loaded(name):
    """A variable that the node `init` assigns, and its read."""
    assign = node(f"{name}/assign", "AssignVariableOp", name, "one", dtype=FLOAT)
    return handle(name) + assign + node(f"{name}/read", "ReadVariableOp", name, dtype=FLOAT)


BASE = X + const("one") + loaded("w") + loaded("v") + node("init", "NoOp", "^w/assign", "^v/assign")
INIT = node_list("legacy_init_op", "init")
WORK = floats("work", "Sqrt", "w/read") + floats("y", "Mul", "x", "work")
LAYER = function(
    "layer",
    {"x": FLOAT, "h": RESOURCE},
    {"y": "mul:z:0"},
    inner("read", "ReadVariableOp", "h", dtype=FLOAT)
    + inner("work", "Sqrt", "read:value:0", T=FLOAT)
    + inner("mul", "Mul", "x", "work:y:0", "^read", T=FLOAT),
)


def test_the_init_op_does_the_work_after_all_that_it_did(rewrite):
    written = rewrite(BASE + WORK, fetching("y:0") + INIT, HOIST)
    assert written.kinds("serving_default") == ["Mul", "ReadVariableOp", "VarHandleOp"]
    assert written.meta_graph.collection_def["legacy_init_op"].node_list.value == ["init"]
    assert written.meta_graph.signature_def["__saved_model_init_op"].outputs["__saved_model_init_op"].name == "init"
    assert "hoisted/work" in written.upstream("init") and "w/assign" in written.upstream("hoisted/w/read")
    assert len(written.meta_graph.collection_def["local_variables"].bytes_list.value) == 1
    assert not written.model.check().findings
    assert not written.model.query("stored_value").rows


def test_each_call_of_a_function_gets_its_own_value(rewrite):
    graph = (
        BASE + LAYER + call("a", "layer", {"x": FLOAT, "w": RESOURCE}) + call("b", "layer", {"a": FLOAT, "v": RESOURCE})
    )
    before, written = rewrite(graph, fetching("b:0") + INIT), rewrite(graph, fetching("b:0") + INIT, HOIST)
    assert list(written.functions) == ["layer", "layer_at_load", "layer_on_request"]
    assert written.functions["layer"] == before.functions["layer"]
    assert [each.op for each in written.functions["layer_on_request"].node_def] == ["Mul"]
    for name, variable in (("a", "w"), ("b", "v")):
        stored = written.nodes[written.nodes[name].input[-1]].input[0]
        assert written.nodes[written.nodes[f"{stored}/Assign"].input[1]].input == [variable, "^hoisted/ready"]


def test_calls_with_the_same_variable_share_one_value(rewrite):
    graph = (
        BASE + LAYER + call("a", "layer", {"x": FLOAT, "w": RESOURCE}) + call("b", "layer", {"a": FLOAT, "w": RESOURCE})
    )
    written = rewrite(graph, fetching("b:0") + INIT, HOIST)
    assert written.nodes["a"].input[-1] == written.nodes["b"].input[-1] == "hoisted/a/work/value/Read"


def test_a_recursive_function_is_split_to_some_depth_only(rewrite):
    again = call("again", "layer", {"x": FLOAT, "h": RESOURCE}).replace("node {", "node_def {")
    graph = (
        BASE + LAYER.replace("node_def {", f"{again} node_def {{", 1) + call("a", "layer", {"x": FLOAT, "w": RESOURCE})
    )
    assert list(rewrite(graph, fetching("a:0") + INIT, HOIST).functions) == ["layer"]


@pytest.mark.parametrize(
    ("graph", "rest"),
    [
        pytest.param(floats("y", "Mul", "x", "w/read"), "", id="a bare read"),
        pytest.param(floats("work", "Identity", "w/read") + floats("y", "Mul", "x", "work"), "", id="no work"),
        pytest.param(floats("work", "Sqrt", "one") + floats("y", "Mul", "x", "work"), "", id="a scalar constant"),
        pytest.param(WORK, signature("other", {"w": "w/read:0"}, {"y": "y:0"}), id="a fed read"),
        pytest.param(
            WORK + node("u", "AssignVariableOp", "w", "x", dtype=FLOAT) + floats("z", "Identity", "x", "^u"),
            signature("other", {"x": "x:0"}, {"z": "z:0"}),
            id="a written variable",
        ),
        pytest.param(
            handle("u") + node("r", "ReadVariableOp", "u", dtype=FLOAT) + WORK.replace("w/read", "r"), "", id="no value"
        ),
        pytest.param(
            const("n", "int_val: 1", "INT32", [1])
            + node("r", "RandomUniform", "n", dtype=FLOAT, T=INT)
            + WORK.replace("w/read", "r"),
            "",
            id="randomness",
        ),
        pytest.param(
            const("p", "bool_val: true", "BOOL") + floats("s", "Switch", "w/read", "p") + WORK.replace("w/read", "s:1"),
            "",
            id="a branch",
        ),
        pytest.param(
            const("i", "int_val: 0", "INT32")
            + floats("work", "Sqrt", "w/read")
            + floats("view", "Squeeze", "work")
            + floats("y", "InplaceAdd", "view", "i", "x"),
            "",
            id="a user that changes its operand",
        ),
    ],
)
def test_what_stays(rewrite, graph, rest):
    rest += fetching("y:0") + INIT
    assert rewrite(BASE + graph, rest, HOIST).meta_graph == rewrite(BASE + graph, rest).meta_graph


def test_a_graph_def_needs_an_init_op_of_its_own(tmp_path):
    graph = X + const("w/read", shape=[2, 2]) + WORK + node("init", "NoOp")
    (tmp_path / "in.pbtxt").write_text(graph)
    with pytest.raises(tfacts.RewriteRefused, match="--input and --output"):
        tfacts.load(tmp_path / "in.pbtxt").rewrite(HOIST)
    with pytest.raises(tfacts.RewriteRefused, match="a GraphDef cannot name one"):
        tfacts.load(tmp_path / "in.pbtxt", inputs="x", outputs="y").rewrite(HOIST).save(tmp_path / "out.pbtxt")
    tfacts.load(tmp_path / "in.pbtxt", inputs="x", outputs="y", init="init").rewrite(HOIST).save(tmp_path / "out.pbtxt")
    assert "hoisted/work" in (tmp_path / "out.pbtxt").read_text()


def test_a_train_op_is_refused(rewrite):
    train = signature("__saved_model_train_op", {}, {"__saved_model_train_op": "w/assign"})
    with pytest.raises(tfacts.RewriteRefused, match="train op"):
        rewrite(BASE + WORK, fetching("y:0") + INIT + train, HOIST)


def call_tree(depth, second):
    """Each level calls the next twice: with its handle `h`, and then with `second`."""
    arguments, levels = {"x": FLOAT, "h": RESOURCE, "g": RESOURCE}, LAYER
    for level in range(depth):
        callee, rest = (f"level{level + 1}", {"g": RESOURCE}) if level + 1 < depth else ("layer", {})
        other = {second: RESOURCE, **({"g" if second == "h" else "h": RESOURCE} if rest else {})}
        body = call("a", callee, {"x": FLOAT, "h": RESOURCE, **rest}) + call(
            "b", callee, {"a:output:0": FLOAT, **other}
        )
        levels += function(f"level{level}", arguments, {"y": "b:output:0"}, body.replace("node {", "node_def {"))
    return BASE + levels + call("y", "level0", {"x": FLOAT, "w": RESOURCE, "v": RESOURCE})


def test_a_tree_of_calls_with_one_variable_stores_and_computes_one_value(rewrite):
    written = rewrite(call_tree(24, "h"), fetching("y:0") + INIT, HOIST)
    assert len(written.functions["level0_on_request"].signature.input_arg) == 4
    assert [each.name for each in written.functions["level0_at_load"].node_def] == ["a"]
    first, second = written.functions["level0_on_request"].node_def
    assert first.input[-1] == second.input[-1] == "hoisted"


def test_a_tree_of_calls_with_other_variables_is_bounded(rewrite):
    assert len(rewrite(call_tree(3, "g"), fetching("y:0") + INIT, HOIST).nodes["y"].input) == 3 + 2**3
    deep = rewrite(call_tree(24, "g"), fetching("y:0") + INIT, ANY_SIZE)
    assert len(deep.nodes["y"].input) == 3 and "too much would be stored" in deep.diagnostics
