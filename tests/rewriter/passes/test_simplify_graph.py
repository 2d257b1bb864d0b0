import pytest
from graphs import (
    FLOAT,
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
    reference,
    signature,
)

SIMPLIFY = "simplify-graph"
READ = const("one") + handle("v") + node("read", "ReadVariableOp", "v", dtype=FLOAT)
INIT = node("init", "AssignVariableOp", "v", "one", dtype=FLOAT)
LOADS = node_list("legacy_init_op", "init")
CHECK = floats("check", "CheckNumerics", "x", message='s: ""')


def test_copies_and_edges_from_weights_go(rewrite):
    graph = X + READ + INIT + node("all", "NoOp", "^read", "^one") + floats("a", "Identity", "x", "^all")
    graph += floats("b", "Identity", "a") + floats("neg", "Neg", "b", "^read") + floats("y", "Identity", "neg")
    written = rewrite(graph, fetching("y:0") + LOADS, SIMPLIFY)
    assert written.upstream("y") == {"y", "neg", "x"}
    assert set(written.nodes) == {"x", "one", "v", "init", "neg", "y"}
    assert "removed 4 nodes, and 4 control edges" in written.summary


@pytest.mark.parametrize(
    ("graph", "rest"),
    [
        pytest.param(READ, "", id="a read that fails"),
        pytest.param(
            READ + INIT + node("set", "AssignVariableOp", "v", "x", dtype=FLOAT) + floats("z", "Neg", "x", "^set"),
            LOADS + signature("set", {"x": "x:0"}, {"z": "z:0"}),
            id="a read of what changes",
        ),
        pytest.param(CHECK + const("read").replace(" attr", ' input: "^check" attr', 1), "", id="after an assertion"),
        pytest.param(const("one") + floats("read", "MatrixInverse", "one"), "", id="work that can fail"),
        pytest.param(
            const("flag", "", "BOOL")
            + floats("switch", "Switch", "x", "flag")
            + floats("read", "Identity", "switch:1"),
            "",
            id="the pivot of a branch",
        ),
    ],
)
def test_an_edge_that_matters_stays(rewrite, graph, rest):
    written = rewrite(X + graph + floats("y", "Neg", "x", "^read"), fetching("y:0") + rest, SIMPLIFY)
    assert written.nodes["y"].input == ["x", "^read"]


def test_the_one_user_of_a_no_op_waits_for_its_inputs(rewrite):
    graph = X + CHECK + node("a", "NoOp", "^check") + node("b", "NoOp", "^a") + floats("y", "Neg", "x", "^b")
    assert rewrite(graph, fetching("y:0"), SIMPLIFY).nodes["y"].input == ["x", "^check"]


@pytest.mark.parametrize(
    ("graph", "rest"),
    [
        pytest.param(floats("copy", "Identity", "x"), node_list("mine", "copy:0"), id="in a collection"),
        pytest.param(floats("copy", "Identity", "x"), signature("s", {"c": "copy:0"}, {"y": "y:0"}), id="fed"),
        pytest.param(reference("r") + floats("copy", "Identity", "r"), "", id="of a reference"),
        pytest.param(CHECK + floats("copy", "Identity", "x", "^check"), "", id="after an assertion"),
    ],
)
def test_a_copy_that_matters_stays(rewrite, graph, rest):
    written = rewrite(X + graph + floats("y", "Neg", "copy"), fetching("y:0") + rest, SIMPLIFY)
    assert written.nodes["y"].input == ["copy"]


def test_a_function_loses_idle_control_outputs_and_unused_nodes_but_no_effect(rewrite):
    body = inner("read", "ReadVariableOp", "h", dtype=FLOAT) + inner("mul", "Mul", "x", "read:value:0", T=FLOAT)
    body += inner("unused", "Neg", "x", T=FLOAT) + inner("out", "Identity", "mul:z:0", "^read", T=FLOAT)
    body += inner("abs", "Abs", "x", T=FLOAT) + inner("check", "CheckNumerics", "abs:y:0", T=FLOAT, message='s: ""')
    layer = function(
        "f", {"x": FLOAT, "h": RESOURCE}, {"y": "out:output:0"}, body + 'control_ret { key: "r" value: "read" }'
    )
    graph = X + READ + INIT + layer + call("y", "f", {"x": FLOAT, "v": RESOURCE})
    simplified = rewrite(graph, fetching("y:0") + LOADS, SIMPLIFY).functions["f"]
    assert [each.name for each in simplified.node_def] == ["read", "mul", "abs", "check"]
    assert simplified.ret["y"] == "mul:z:0" and not simplified.control_ret


@pytest.mark.parametrize(("given", "kept"), [("one", ["neg"]), ("check", ["copy", "neg"])])
def test_an_edge_from_an_argument_goes_if_that_is_a_constant(rewrite, given, kept):
    body = inner("copy", "Identity", "w", T=FLOAT) + inner("neg", "Neg", "x", "^copy", T=FLOAT)
    graph = X + CHECK + const("one") + function("f", {"x": FLOAT, "w": FLOAT}, {"y": "neg:y:0"}, body)
    written = rewrite(graph + call("y", "f", {"x": FLOAT, given: FLOAT}), fetching("y:0"), SIMPLIFY)
    assert [each.name for each in written.functions["f"].node_def] == kept
