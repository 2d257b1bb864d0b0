import pytest
from graphs import FLOAT, INT, X, const, fetching, floats, handle, node, shape, signature

import tfacts

MERGE = "merge-equal-nodes"


def tower(name, given="x"):
    return const(f"{name}/c") + floats(f"{name}/mul", "Mul", given, f"{name}/c") + floats(name, "Neg", f"{name}/mul")


def twins(first="x", second="x", sizes=(2,)):
    graph = node("p", "Placeholder", dtype=FLOAT, shape=shape(2)) + node(
        "q", "Placeholder", dtype=FLOAT, shape=shape(*sizes)
    )
    entries = signature("one", {first: "p:0"}, {"y": "a:0"}) + signature("two", {second: "q:0"}, {"y": "b:0"})
    return graph + tower("a", "p") + tower("b", "q"), entries


def test_equal_work_is_done_once_and_fetched_nodes_keep_their_names(rewrite):
    written = rewrite(X + tower("a") + tower("b"), fetching("a:0", "b:0"), MERGE)
    assert set(written.nodes) == {"x", "a/c", "a/mul", "a", "b"} and written.nodes["b"].input == ["a/mul"]


def test_two_signatures_share_one_body_whichever_input_is_fed(rewrite, tmp_path):
    written = rewrite(*twins(), MERGE)
    assert (written.nodes["q"].op, written.nodes["q"].input) == ("PlaceholderWithDefault", ["p"])
    assert written.nodes["a/mul"].input[0] == "q" and "b/mul" not in written.nodes
    assert written.nodes["q"].attr["shape"].shape.unknown_rank  # Grappler would fold by it, whatever "one" is given.
    assert written.nodes["q"].attr["_output_shapes"].list.shape[0].dim[0].size == 2
    assert "no change" in str(tfacts.diff(tmp_path / "in0", tmp_path / "out0"))


def test_inputs_are_joined_where_merged_work_follows_fetched_nodes(rewrite):
    graph, entries = twins()[0], ""
    for name, given in (("a", "p"), ("b", "q")):
        graph += floats(f"{name}/first", "Abs", given) + tower(f"{name}2", f"{name}/first")
        entries += signature(name, {"x": f"{given}:0"}, {"h": f"{name}/first:0", "y": f"{name}2:0"})
    written = rewrite(graph, entries, MERGE)
    assert "b2/mul" not in written.nodes and {"p", "q"} <= set(written.upstream("b2")) & set(written.upstream("a2"))


@pytest.mark.parametrize(
    ("graph", "entries"),
    [
        pytest.param(*twins(second="z"), id="another key"),
        pytest.param(*twins(sizes=(3,)), id="another shape"),
        pytest.param(twins()[0], twins()[1] + signature("bad", {"x": "p:0"}, {"y": "b:0"}), id="one must fail"),
        pytest.param(twins()[0], twins()[1] + signature("both", {"x": "p:0", "z": "q:0"}, {"y": "b:0"}), id="both fed"),
    ],
)
def test_inputs_that_differ_stay_apart(rewrite, graph, entries):
    written = rewrite(graph, entries, MERGE)
    assert written.nodes["q"].op == "Placeholder" and written.nodes["b/mul"].input[0] == "q"


SIZE = const("size", "int_val: 1", "INT32", [1])
CHANGED = handle("v") + node("set", "AssignVariableOp", "v", "x", dtype=FLOAT) + floats("z", "Neg", "x", "^set")


@pytest.mark.parametrize(
    ("shared", "source", "rest"),
    [
        pytest.param(SIZE, node("NAME", "RandomUniform", "size", dtype=FLOAT, T=INT), "", id="random"),
        pytest.param(
            CHANGED,
            node("NAME", "ReadVariableOp", "v", dtype=FLOAT),
            signature("set", {"x": "x:0"}, {"z": "z:0"}),
            id="state",
        ),
        pytest.param("", floats("NAME", "Abs", "x"), signature("late", {"x": "t:0"}, {"y": "b:0"}), id="fed"),
    ],
)
def test_work_on_values_that_may_differ_stays_apart(rewrite, shared, source, rest):
    graph = X + shared + source.replace("NAME", "s") + source.replace("NAME", "t") + tower("a", "s") + tower("b", "t")
    written = rewrite(graph, fetching("a:0", "b:0") + rest, MERGE)
    assert "s" in written.upstream("a") and "t" in written.upstream("b")
