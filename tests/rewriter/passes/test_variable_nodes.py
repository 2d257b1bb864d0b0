import pytest
from graphs import FLOAT, INT, X, const, fetching, floats, handle, node, packed_list, reference, signature

from tfacts.formats.messages import new_message

CONVERT = "tfrt-convert-ref-variables"
W = X + reference("w")


def kinds(written, *names):
    return [written.nodes[name].op for name in names]


def test_a_variable_keeps_its_name_and_its_entry_follows(rewrite):
    graph = W + floats("w/read", "Identity", "w") + floats("w/Assign", "Assign", "w", "x", use_locking="b: true")
    entry = 'variable_name: "w:0" initializer_name: "w/Assign" snapshot_name: "w/read:0" trainable: true'
    written = rewrite(graph, fetching("w/read:0") + packed_list("variables", "VariableDef", entry), CONVERT)
    assert kinds(written, "w", "w/read", "w/Assign") == ["VarHandleOp", "ReadVariableOp", "AssignVariableOp"]
    assert written.nodes["w"].attr["shared_name"].s == b"w" and "use_locking" not in written.nodes["w/Assign"].attr
    (data,) = written.meta_graph.collection_def["variables"].bytes_list.value
    assert new_message("VariableDef").FromString(data).is_resource


@pytest.mark.parametrize(
    ("update", "counterpart", "attributes"),
    [
        (floats("u", "AssignSub", "w", "x", use_locking="b: true"), "AssignSubVariableOp", {"dtype"}),
        (floats("u", "ScatterMax", "w", "i", "x", Tindices=INT), "ResourceScatterMax", {"dtype", "Tindices"}),
        (floats("u", "ScatterNdAdd", "w", "i", "x", Tindices=INT), "ResourceScatterNdAdd", {"T", "Tindices"}),
        (
            floats("u", "ApplyAdagrad", "w", "m", "x", "x", use_locking="b: true"),
            "ResourceApplyAdagrad",
            {"T", "use_locking"},
        ),
    ],
)
def test_a_use_of_an_updates_result_reads_after_it(rewrite, update, counterpart, attributes):
    graph = W + reference("m") + const("i", "int_val: 0", "INT32") + update + floats("y", "Neg", "u")
    written = rewrite(graph, fetching("y:0"), CONVERT)
    assert (written.nodes["u"].op, set(written.nodes["u"].attr)) == (counterpart, attributes)
    read = written.nodes[written.nodes["y"].input[0]]
    assert (read.op, read.input) == ("ReadVariableOp", ["w", "^u"])


def test_a_chain_of_updates_keeps_its_order(rewrite):
    graph = W + floats("a", "Assign", "w", "x") + floats("b", "AssignAdd", "a", "x") + floats("y", "Identity", "b")
    written = rewrite(graph, fetching("y:0"), CONVERT)
    assert (written.nodes["b"].input, written.nodes["y"].input) == (["w", "x", "^a"], ["w", "^b"])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("operand", ["w", "snapshot"])
def test_a_read_waits_for_the_write_that_its_user_waited_for(rewrite, operand, order):
    graph = W + floats("snapshot", "Identity", "w") + floats("u", "AssignAdd", "w", "x")
    graph += "".join([floats("after", "Identity", "x", "^u"), floats("y", "Mul", operand, "after")][::order])
    written = rewrite(graph, fetching("y:0"), CONVERT)
    assert "u" in written.upstream(written.nodes["y"].input[0])


def test_fetched_references_stay_values(rewrite):
    outputs = fetching("u:0", "w:0").replace('name: "u:0"', 'name: "u:0" dtype: DT_FLOAT_REF')
    written = rewrite(W + floats("u", "AssignAdd", "w", "x"), outputs, CONVERT)
    infos = written.meta_graph.signature_def["serving_default"].outputs
    assert (infos["y0"].name, infos["y0"].dtype) == ("u:0", 1)
    assert kinds(written, "u", infos["y1"].name.removesuffix(":0")) == ["ReadVariableOp"] * 2
    assert "AssignAddVariableOp" in written.kinds("serving_default")


def test_a_merge_of_updates_waits_for_them(rewrite):
    graph = W + const("p", "bool_val: true", "BOOL") + floats("s", "RefSwitch", "w", "p")
    graph += floats("a", "AssignAdd", "s:0", "x") + floats("b", "AssignSub", "s:1", "x")
    written = rewrite(graph + floats("m", "RefMerge", "a", "b", N="i: 2"), fetching("m:0"), CONVERT)
    assert (written.nodes["m"].op, written.nodes["m"].input) == ("Merge", ["s", "s:1", "^a", "^b"])
    assert written.nodes[written.meta_graph.signature_def["serving_default"].outputs["y0"].name[:-2]].input == ["m"]


def test_a_handle_goes_through_a_switch(rewrite):
    graph = W + node("ready", "IsVariableInitialized", "w", dtype=FLOAT) + floats("s", "RefSwitch", "w", "ready")
    written = rewrite(graph + floats("y", "Identity", "s:1"), fetching("y:0"), CONVERT)
    assert kinds(written, "ready", "s", "y") == ["VarIsInitializedOp", "Switch", "ReadVariableOp"]
    assert (written.nodes["s"].attr["T"].type, list(written.nodes["ready"].attr)) == (20, [])


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (node("blocker", "MyUpdate", "m"), "'tfg.MyUpdate' blocks"),
        (floats("blocker", "RefMerge", "m", "w", N="i: 2"), "'tfg.RefMerge' blocks"),
        (handle("other").replace("}\n", 'attr { key: "shared_name" value { s: "m" } } }\n'), "shares its name"),
    ],
)
def test_the_variables_of_one_update_convert_together_or_not_at_all(rewrite, more, cause):
    graph = W + reference("m") + reference("free") + floats("u", "ApplyAdagrad", "w", "m", "x", "x") + more
    written = rewrite(graph, fetching("u:0"), CONVERT)
    assert kinds(written, "w", "m", "u", "free") == ["VariableV2", "VariableV2", "ApplyAdagrad", "VarHandleOp"]
    assert cause in written.diagnostics


def test_a_fed_variable_stays(rewrite):
    written = rewrite(W + floats("y", "Neg", "w"), signature("serving_default", {"w": "w:0"}, {"y": "y:0"}), CONVERT)
    assert kinds(written, "w") == ["VariableV2"] and "it feeds the variable" in written.diagnostics


def test_a_read_in_a_branch_follows_the_update_there(rewrite):
    graph = (
        W
        + const("p", "bool_val: true", "BOOL")
        + floats("snapshot", "Identity", "w")
        + floats("in", "Switch", "snapshot", "p")
    )
    graph += (
        floats("s", "RefSwitch", "w", "p") + floats("u", "AssignAdd", "s:1", "x") + floats("y", "Neg", "in:1", "^u")
    )
    written = rewrite(graph, fetching("y:0"), CONVERT)
    read = written.nodes[written.nodes["y"].input[0]]
    assert read.input[0] == "in/handle:1" and "^u" in read.input and written.nodes["in/handle"].input == ["w", "p"]


def test_an_update_that_shows_through_a_view_blocks(rewrite):
    graph = (
        W
        + floats("view", "Squeeze", "w")
        + floats("u", "AssignAdd", "w", "x", "^view")
        + floats("y", "Neg", "view", "^u")
    )
    written = rewrite(graph, fetching("y:0"), CONVERT)
    assert kinds(written, "w") == ["VariableV2"] and "through an earlier reshape" in written.diagnostics


@pytest.mark.parametrize(
    ("update", "fetched", "kind"),
    [
        ("ScatterAdd", ["rows:0"], "ResourceGather"),
        ("ScatterAdd", ["rows:0", "whole:0"], "GatherV2"),
        ("ScatterAdd", ["rows:0", "whole:0", "u:0"], "ResourceGather"),
        ("MyOp", ["rows:0"], "GatherV2"),
    ],
)
def test_rows_are_gathered_in_place_where_a_read_would_copy(rewrite, update, fetched, kind):
    graph = W + const("i", "int_val: 0", "INT32") + floats("read", "Identity", "w") + floats("whole", "Neg", "read")
    graph += node("rows", "GatherV2", "read", "i", "i", Tparams=FLOAT, Tindices=INT, Taxis=INT)
    graph += floats("u", update, "w" if update == "ScatterAdd" else "x", "i", "x", "^rows", "^whole", Tindices=INT)
    assert kinds(rewrite(graph, fetching(*fetched), CONVERT), "w", "rows") == ["VarHandleOp", kind]


def test_a_variable_that_may_change_its_shape_declares_none(rewrite):
    written = rewrite(W + floats("u", "Assign", "w", "x", validate_shape="b: false"), fetching("u:0"), CONVERT)
    assert written.nodes["w"].attr["shape"].shape.unknown_rank
