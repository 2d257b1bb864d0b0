import numpy as np
import pytest
from array_graphs import array, held, inputs_of, integers
from graphs import FLOAT, INT, X, call, fetching, floats, function, inner, node, shape, signature

FOLD = "fold-constants"
W = np.arange(6, dtype="f4").reshape(2, 3)
LARGE = np.arange(10_000, dtype="f4").reshape(100, 100)
FLIP = array("order", np.int32([1, 0])) + floats("work", "Transpose", "w", "order")
USE = floats("y", "Mul", "x", "work")


def kinds(written):
    return sorted(each.op for each in written.nodes.values())


@pytest.mark.parametrize("weights", [W, LARGE])
def test_work_on_constants_becomes_its_result(rewrite, weights):
    graph = X + array("w", weights) + FLIP + array("two", np.float32(2)) + floats("twice", "Mul", "work", "two")
    written = rewrite(graph + floats("y", "Mul", "x", "twice"), fetching("y:0"), FOLD)
    assert kinds(written) == ["Const", "Mul", "Placeholder"]
    np.testing.assert_array_equal(held(inputs_of(written, "y")[1]), weights.T * 2)
    assert "folded 2 ops" in written.summary
    assert not written.model.query("erased_work").rows


def test_each_result_of_an_op_is_folded(rewrite):
    graph = X + array("w", W) + floats("rows", "Unpack", "w", num="i: 2")
    written = rewrite(graph + floats("y", "AddN", "x", "rows:1", "rows", N="i: 3"), fetching("y:0"), FOLD)
    assert [held(each).tolist() for each in inputs_of(written, "y")[1:]] == [[3, 4, 5], [0, 1, 2]]


def test_work_in_a_function_is_folded_and_its_arguments_are_not(rewrite):
    body = array("w", W, field="node_def") + inner("work", "Neg", "w:output:0", T=FLOAT)
    body += inner("other", "Neg", "a", T=FLOAT) + inner("mul", "Mul", "other:y:0", "work:y:0", "^work", T=FLOAT)
    graph = X + function("f", {"a": FLOAT}, {"y": "mul:z:0"}, body) + array("c", W) + call("y", "f", {"c": FLOAT})
    nodes = {each.name: each for each in rewrite(graph, fetching("y:0"), FOLD).functions["f"].node_def}
    assert list(nodes["mul"].input) == ["other:y:0", "work/folded:output:0"] and len(nodes) == 3
    np.testing.assert_array_equal(held(nodes["work/folded"]), -W)


def test_a_fetched_node_keeps_its_name(rewrite):
    written = rewrite(X + array("w", W) + FLIP + floats("out", "Neg", "work"), fetching("out:0"), FOLD)
    np.testing.assert_array_equal(held(inputs_of(written, "out")[0]), W.T)


@pytest.mark.parametrize("fed", ["w:0", "work:0"])
def test_what_any_signature_feeds_is_no_constant(rewrite, fed):
    entries = fetching("y:0") + signature("other", {"x": "x:0", "w": (fed, "FLOAT")}, {"y": "y:0"})
    graph = X + array("w", W) + FLIP + floats("more", "Neg", "work") + floats("y", "Mul", "x", "more")
    assert {"Neg", "Transpose"} <= set(kinds(rewrite(graph, entries, FOLD)))


def test_a_declared_shape_is_not_folded(rewrite):
    graph = node("x", "Placeholder", dtype=FLOAT, shape=shape(2, 3)) + floats("size", "Shape", "x")
    assert "Shape" in kinds(rewrite(graph + node("y", "Neg", "size", T=INT), fetching("y:0"), FOLD))


@pytest.mark.parametrize(
    "work",
    [
        floats("work", "Neg", "w", "^x"),
        floats("waits", "Identity", "w", "^x") + floats("work", "Neg", "waits"),
        floats("work", "Neg", "w").replace("op:", 'device: "/job:other" op:'),
        floats("work", "Neg", "w", _kernel='s: "other"'),
        floats("work", "AddV2", "w", "pair") + array("pair", np.float32([1, 2])),
        floats("work", "AddV2", "w", "zero"),
        floats("work", "GatherV2", "w", "zero").replace('"T"', '"Tparams"'),
        node("work", "GatherV2", "w", "far", "zero", Tparams=FLOAT, Tindices=INT, Taxis=INT),
        integers("ratio", "FloorDiv", "far", "zero") + node("work", "Cast", "ratio", SrcT=INT, DstT=FLOAT),
        floats("work", "Rsqrt", "w"),
        floats("new", "Neg", "w") + floats("work", "InplaceAdd", "new", "zero", "x"),
    ],
)
def test_work_that_waits_fails_or_is_overwritten_stays(rewrite, work):
    graph = X + array("w", W) + array("zero", np.int32(0)) + array("far", np.int32(2)) + work + USE
    before, after = (rewrite(graph, fetching("y:0"), *passes) for passes in ([], [FOLD]))
    assert after.nodes == before.nodes


@pytest.mark.parametrize(("size", "is_folded"), [(-6, True), (-7, False)])
def test_a_shape_that_does_not_fit_stays_hidden_from_the_loader(rewrite, size, is_folded):
    graph = node("x", "Placeholder", dtype=FLOAT, shape=shape(2, 3)) + array("minus", np.int32([size]))
    graph += integers("sizes", "Neg", "minus") + floats("y", "Reshape", "x", "sizes")
    assert ("sizes" not in rewrite(graph, fetching("y:0"), FOLD).nodes) == is_folded


def test_work_that_no_entry_point_runs_stays_whole(rewrite):
    graph = X + array("w", W) + floats("inner", "Neg", "w") + floats("work", "Abs", "inner") + USE
    written = rewrite(graph + floats("idle", "Square", "inner"), fetching("y:0"), FOLD)
    assert written.upstream("idle") == {"idle", "inner", "w"} and "work" not in written.nodes


@pytest.mark.parametrize(
    "graph",
    [
        FLIP + USE + floats("z", "Mul", "y", "w"),
        FLIP + USE + floats("other", "Neg", "w") + floats("z", "Mul", "y", "other"),
        array("twice", np.int32([2, 1])) + floats("work", "Tile", "w", "twice") + floats("z", "Mul", "x", "work"),
    ],
)
def test_a_model_does_not_grow(rewrite, graph):
    written = rewrite(X + array("w", LARGE) + graph, fetching("z:0"), FOLD)
    assert written.meta_graph.ByteSize() < 1.1 * LARGE.nbytes
    assert {reason for _, reason in written.model.query("unfolded_work").rows} == {"the model would grow"}


def test_equal_work_on_a_large_constant_shares_its_result(rewrite):
    again = (
        floats("read", "Identity", "w") + array("same", np.int32([1, 0])) + floats("again", "Transpose", "read", "same")
    )
    written = rewrite(
        X + array("w", LARGE) + FLIP + USE + again + floats("z", "Mul", "y", "again"), fetching("z:0"), FOLD
    )
    assert kinds(written) == ["Const", "Mul", "Mul", "Placeholder"]


def test_large_constants_are_joined(rewrite):
    graph = X + array("a", LARGE) + array("b", -LARGE) + floats("work", "Pack", "a", "b", N="i: 2") + USE
    np.testing.assert_array_equal(held(inputs_of(rewrite(graph, fetching("y:0"), FOLD), "y")[1]), [LARGE, -LARGE])


def test_a_huge_tensor_is_never_made(rewrite):
    graph = X + array("sizes", np.int32([40_000, 40_000])) + array("one", np.float32(1))
    assert "Fill" in kinds(rewrite(graph + floats("work", "Fill", "sizes", "one") + USE, fetching("y:0"), FOLD))


@pytest.mark.parametrize(("last", "is_folded"), [("Neg", True), ("Floor", False), ("Sin", False)])
def test_rounding_is_left_to_tensorflow_where_a_last_bit_may_count(rewrite, last, is_folded):
    graph = X + array("w", W + 1) + floats("log", "Log", "w") + floats("part", "RealDiv", "log", "w")
    written = rewrite(graph + floats("work", last, "part") + USE, fetching("y:0"), FOLD)
    assert ("log" not in written.nodes) == is_folded
