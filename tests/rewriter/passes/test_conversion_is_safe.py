"""Where a resource variable would not do what the reference variable did."""

import pytest
from graphs import FLOAT, INT, X, const, fetching, floats, node, node_list, packed_list, reference, shaped, signature

CONVERT = "tfrt-convert-ref-variables"
W = X + reference("w") + floats("read", "Identity", "w") + const("i", "int_val: 0", "INT32")
BUMP = floats("u", "AssignAdd", "w", "x") + floats("done", "Identity", "x", "^u")


def stays(written, reason):
    return written.nodes["w"].op == "VariableV2" and reason in written.diagnostics


@pytest.mark.parametrize(("stated", "expected"), [({}, True), ({"validate_shape": "b: false"}, False)])
def test_an_assignment_validates_the_shape_as_before(rewrite, stated, expected):
    written = rewrite(W + floats("u", "Assign", "w", "x", **stated), fetching("u:0"), CONVERT)
    assignment = written.nodes["u/AssignVariableOp"]
    assert assignment.attr["validate_shape"].b == expected
    assert (written.nodes[assignment.input[1]].op == "EnsureShape") == expected


def test_a_value_of_the_right_shape_needs_no_check(rewrite):
    written = rewrite(
        W + floats("v", "Neg", "x", **shaped()) + floats("u", "Assign", "w", "v"), fetching("u:0"), CONVERT
    )
    assert written.nodes["u/AssignVariableOp"].input == ["w", "v"]


@pytest.mark.parametrize("fetched", ["w:0", "read:0", "first:0"])
def test_a_fetched_variable_shows_every_update_of_its_request(rewrite, fetched):
    graph = W + floats("first", "AssignSub", "w", "x") + BUMP
    written = rewrite(graph, fetching(fetched, "done:0") + signature("peek", {}, {"w": "w:0"}), CONVERT)
    answer = written.meta_graph.signature_def["serving_default"].outputs["y0"].name.removesuffix(":0")
    assert written.nodes[answer].op == "ReadVariableOp" and "u" in written.upstream(answer)
    assert written.kinds("peek") == ["ReadVariableOp", "VarHandleOp"]


@pytest.mark.parametrize(
    ("graph", "fetched"),
    [
        (floats("view", "Squeeze", "read") + BUMP.replace('input: "w"', 'input: "w" input: "^view"'), "view:0"),
        (
            const("p", "bool_val: true", "BOOL")
            + floats("s", "RefSwitch", "w", "p")
            + floats("u", "AssignAdd", "s:1", "x")
            + floats("done", "Merge", "u", "s:0", N="i: 2"),
            "w:0",
        ),
    ],
)
def test_a_fetch_that_no_read_can_stand_for_blocks(rewrite, graph, fetched):
    assert stays(rewrite(W + graph, fetching(fetched, "done:0"), CONVERT), "shows a later update")


def test_a_use_that_races_with_an_update_blocks(rewrite):
    graph = W + BUMP + floats("y", "Mul", "x", "read")
    assert stays(rewrite(graph, fetching("y:0", "done:0"), CONVERT), "nothing orders it")
    apart = fetching("y:0") + signature("bump", {"x": "x:0"}, {"y": "done:0"})
    assert rewrite(graph, apart, CONVERT).nodes["w"].op == "VarHandleOp"


def test_a_view_between_two_updates_blocks(rewrite):
    graph = W + BUMP + floats("view", "Squeeze", "u") + floats("again", "AssignAdd", "w", "x", "^view")
    assert stays(rewrite(graph + floats("y", "Neg", "view", "^again"), fetching("y:0"), CONVERT), "earlier reshape")


def test_the_slots_of_an_optimizer_are_read_after_its_step(rewrite):
    graph = W + reference("v") + floats("u", "ApplyAdagrad", "v", "w", "x", "x") + floats("y", "Neg", "read", "^u")
    written = rewrite(graph, fetching("y:0"), CONVERT)
    assert "u" in written.upstream(written.nodes["y"].input[0])


@pytest.mark.parametrize("fed", ["read:0", "done:0"])
def test_what_a_signature_feeds_is_still_used(rewrite, fed):
    rest = fetching("y:0") + signature("given", {"x": "x:0", "v": fed}, {"y": "y:0"})
    assert stays(rewrite(W + BUMP + floats("y", "Mul", "read", "done"), rest, CONVERT), "it feeds")


SCATTER = floats("u", "ScatterUpdate", "w", "i", "x", Tindices=INT) + floats("done", "Identity", "x", "^u")
PUT = signature("put", {"x": "x:0"}, {"y": "done:0"})
SHORT = const("j", "int_val: 0", "INT16")


@pytest.mark.parametrize(
    "row",
    [
        floats("y", "StridedSlice", "read", "i", "i", "i", Index=INT),
        node("y", "GatherNd", "w", "i", Tparams=FLOAT, Tindices=INT),
        SHORT + node("y", "GatherV2", "read", "j", "i", Tparams=FLOAT, Tindices="type: DT_INT16", Taxis=INT),
        node("y", "Shape", "read", T=FLOAT),
    ],
)
def test_a_row_read_does_not_become_a_copy_of_the_table(rewrite, row):
    assert stays(rewrite(W + SCATTER + row, fetching("y:0") + PUT, CONVERT), "a read copies all of it")
    unused = rewrite(W + SCATTER + row, fetching("y:0"), CONVERT)
    assert unused.nodes["w"].op == "VarHandleOp" and "ResourceGather" not in unused.kinds("serving_default")


def test_an_update_whose_counterpart_has_no_kernel_blocks(rewrite):
    graph = (W + floats("u", "AssignAdd", "w", "x")).replace("DT_FLOAT", "DT_QINT8")
    assert stays(rewrite(graph, fetching("u:0"), CONVERT), "tf.AssignAddVariableOp has no kernel")


def test_a_second_node_of_a_listed_variable_blocks(rewrite):
    named = "".join(node(each, "VariableV2", dtype=FLOAT, shape="shape {}", shared_name='s: "n"') for each in "wv")
    listed = packed_list("variables", "VariableDef", 'variable_name: "w:0" snapshot_name: "w:0"')
    assert stays(rewrite(X + named, fetching("v:0") + listed, CONVERT), "would be cut off")
    assert not rewrite(X + named, fetching("v:0"), CONVERT).nodes["w"].attr["container"].s


def test_models_with_other_weights_keep_their_variables_apart(rewrite):
    first, again, second = (rewrite(W, fetching("read:0"), CONVERT, index=each) for each in ("a", "a", "b"))
    assert first.nodes["w"] == again.nodes["w"] != second.nodes["w"]
    assert list(first.model.query("read_only").rows) == [("w",)]


def test_an_update_that_a_loop_describes_keeps_its_tensor(rewrite):
    context = packed_list("while_context", "WhileContextDef", 'values_def { values: "u:0" }')
    assert rewrite(W + BUMP, fetching("done:0") + context, CONVERT).nodes["u"].op == "ReadVariableOp"


def test_a_gather_keeps_the_control_edges_of_its_axis(rewrite):
    axis = const("axis", "int_val: 0", "INT32").replace(' op: "Const"', ' op: "Const" input: "^u"')
    rows = node("y", "GatherV2", "w", "i", "axis", Tparams=FLOAT, Tindices=INT, Taxis=INT)
    written = rewrite(W + SCATTER + axis + rows, fetching("y:0"), CONVERT)
    assert written.nodes["y"].op == "ResourceGather" and "u" in written.upstream("y")


@pytest.mark.parametrize(("size", "kind"), [(1, "VariableV2"), (3, "VarHandleOp")])
def test_a_reduction_of_one_element_is_a_view(rewrite, size, kind):
    graph = W + floats("all", "Identity", "w", **shaped(size)) + floats("old", "Sum", "all", "i", **shaped())
    graph += floats("u", "AssignAdd", "w", "x", "^old") + floats("y", "Neg", "old", "^u")
    assert rewrite(graph, fetching("y:0"), CONVERT).nodes["w"].op == kind


def test_a_listed_variable_that_the_load_does_not_assign_stays(rewrite):
    listed = packed_list("local_variables", "VariableDef", 'variable_name: "w:0" initializer_name: "set"')
    graph = W + floats("set", "Assign", "w", "x") + node("init", "NoOp")
    assert stays(
        rewrite(graph, fetching("read:0") + listed + node_list("legacy_init_op", "init"), CONVERT), "without a value"
    )


@pytest.mark.parametrize(("init", "kind"), [("idle", "VariableV2"), ("fill", "VarHandleOp")])
def test_a_fetch_beside_the_first_assignment_blocks(rewrite, init, kind):
    graph = W + floats("u", "Assign", "w", "x") + floats("done", "Identity", "x", "^u")
    graph += node("idle", "NoOp") + const("one", "float_val: 1", "FLOAT") + floats("fill", "Assign", "w", "one")
    written = rewrite(graph, fetching("w:0", "done:0") + node_list("legacy_init_op", init), CONVERT)
    assert written.nodes["w"].op == kind
