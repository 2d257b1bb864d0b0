"""What `hoist-invariants` must leave on the request. Each case has a twin that differs in the one thing, and is hoisted."""

import pytest
from graphs import (
    FLOAT,
    INT,
    RESOURCE,
    STRING,
    X,
    const,
    fetching,
    floats,
    function,
    handle,
    inner,
    node,
    node_list,
    packed_list,
    shape,
    shaped,
)

import tfacts

HOIST, ANY_SIZE = "hoist-invariants{cheap-work}", "hoist-invariants{cheap-work any-size}"
INIT = node_list("legacy_init_op", "init")
RESTORE = 'saver_def { filename_tensor_name: "path:0" restore_op_name: "init" }'
Y = floats("y", "Mul", "x", "work")
SQRT = floats("work", "Sqrt", "read")


def weights(*sizes):
    """The variable `w`, which the node `init` assigns, and its `read`."""
    return (
        X
        + const("one", shape=sizes)
        + const("path", 'string_val: "unused"', "STRING")
        + handle("w", *sizes)
        + node("assign", "AssignVariableOp", "w", "one", dtype=FLOAT)
        + node("init", "NoOp", "^assign")
        + node("read", "ReadVariableOp", "w", dtype=FLOAT)
    )


def stored(written):
    return sorted(name.removesuffix("/value").rpartition("/")[2] for name in written.nodes if name.endswith("/value"))


def sizes(size, shape):
    return const("s", f"int_val: {size}", "INT32", shape)


def reshaped(value, target):
    return floats("work", "Reshape", value, target)


def integers(op):
    cast = node("n", "Cast", "read", SrcT=FLOAT, DstT=INT) + node("q", op, "n", "n", T=INT)
    return cast + node("user", "Cast", "q", SrcT=INT, DstT=FLOAT) + floats("y", "Mul", "x", "user")


@pytest.mark.parametrize(
    ("graph", "expected", "reason"),
    [
        (floats("work", "MatMul", "read", "read", **shaped(4, 4)) + Y, ["work"], ""),
        (floats("work", "MatMul", "read", "read") + Y, ["work"], ""),
        (const("k", shape=[3, 4]) + floats("work", "MatMul", "read", "k", **shaped(4, 4)) + Y, [], "do not fit"),
        (floats("s", "Shape", "read") + floats("root", "Sqrt", "read") + reshaped("root", "s") + Y, ["work"], ""),
        (SQRT.replace("work", "root") + sizes(16, shape=[1]) + reshaped("root", "s") + Y, ["work"], ""),
        (SQRT.replace("work", "root") + sizes(15, shape=[1]) + reshaped("root", "s") + Y, ["root"], "do not fit"),
        (SQRT.replace("work", "root") + sizes(16, shape=[1, 1]) + reshaped("root", "s") + Y, ["root"], "its values"),
        (floats("work", "MatrixInverse", "read", **shaped(4, 4)) + Y, [], "can fail on its values"),
        (SQRT + floats("inverse", "MatrixInverse", "work") + floats("y", "Mul", "x", "inverse"), ["work"], "values"),
        (floats("work", "FloorDiv", "read", "read") + Y, ["work"], ""),
        (integers("Mul"), ["user"], ""),
        (integers("FloorDiv"), ["n"], "can fail on its values"),
        (floats("work", "FractionalMaxPool", "read", **shaped(4, 4)) + Y, [], "random"),
        (node("work", "Sqrt", "read", T="type: DT_BOOL") + Y, [], "no kernel"),
    ],
)
def test_only_work_that_cannot_fail_moves(rewrite, graph, expected, reason):
    written = rewrite(weights(4, 4) + graph, fetching("y:0") + INIT, HOIST)
    assert stored(written) == expected
    assert reason in written.diagnostics if reason else not written.diagnostics


def test_the_declared_shape_of_an_input_is_not_relied_on(rewrite):
    graph = weights(4, 4).replace(X, node("x", "Placeholder", dtype=FLOAT, shape=shape(16)))
    graph += floats("root", "Sqrt", "read") + floats("s", "Shape", "x") + reshaped("root", "s") + Y
    assert stored(rewrite(graph, fetching("y:0") + INIT, HOIST)) == ["root"]


def test_a_stored_value_declares_its_inferred_shape(rewrite):
    graph = weights(2, 3) + floats("work", "MatMul", "read", "read", transpose_a="b: true") + Y
    nodes = rewrite(graph, fetching("y:0") + INIT, HOIST).nodes
    (made,) = (each for name, each in nodes.items() if each.op == "VarHandleOp" and name != "w")
    assert [each.size for each in made.attr["shape"].shape.dim] == [3, 3]


def test_a_file_is_read_on_each_request(rewrite):
    graph = weights() + const("name", 'string_val: "f"', "STRING", [2]) + node("text", "ReadFile", "name")
    written = rewrite(graph + node("work", "StringToNumber", "text") + Y, fetching("y:0") + INIT, ANY_SIZE)
    assert "ReadFile" in written.kinds("serving_default") and "uses files" in written.diagnostics


TWO_RESULTS = function(
    "f",
    {"x": FLOAT, "h": RESOURCE},
    {"a": "a:z:0", "b": "b:z:0"},
    inner("read", "ReadVariableOp", "h", dtype=FLOAT)
    + inner("first", "Sqrt", "read:value:0", T=FLOAT)
    + inner("second", "Exp", "read:value:0", T=FLOAT)
    + inner("a", "Mul", "x", "first:y:0", T=FLOAT)
    + inner("b", "Mul", "x", "second:y:0", T=FLOAT),
)


@pytest.mark.parametrize(("fetched", "expected"), [(["y:0"], ["first"]), (["y:0", "y:1"], ["first", "second"])])
def test_an_unused_result_of_a_function_is_not_computed(rewrite, fetched, expected):
    types = {"Tin": f"list {{ {FLOAT} {RESOURCE} }}", "Tout": f"list {{ {FLOAT} {FLOAT} }}"}
    call = node("y", "StatefulPartitionedCall", "x", "w", f='func { name: "f" }', **types)
    assert stored(rewrite(weights() + TWO_RESULTS + call, fetching(*fetched) + INIT, HOIST)) == expected


def test_what_only_a_branch_needs_is_not_computed(rewrite):
    graph = weights() + SQRT + const("p", "bool_val: false", "BOOL") + floats("s", "Switch", "work", "p")
    graph += floats("y", "Merge", "s:1", "x", N="i: 2")
    assert stored(rewrite(graph, fetching("y:0") + INIT, HOIST)) == []
    assert stored(rewrite(graph + floats("z", "Mul", "x", "work"), fetching("y:0", "z:0") + INIT, HOIST)) == ["work"]


DIAGONAL = weights(500) + floats("root", "Sqrt", "read") + floats("work", "Diag", "root", **shaped(500, 500)) + Y


def test_what_is_much_larger_than_its_weights_is_stored_only_on_demand(rewrite):
    written = rewrite(DIAGONAL, fetching("y:0") + INIT, HOIST)
    assert stored(written) == ["root"] and "stored 2,000 bytes" in written.summary and "any-size" in written.diagnostics
    assert "Diag" in written.kinds("serving_default") and "Sqrt" not in written.kinds("serving_default")
    written = rewrite(DIAGONAL, fetching("y:0") + INIT, ANY_SIZE)
    assert stored(written) == ["work"] and "stored 1,000,000 bytes" in written.summary


@pytest.mark.parametrize(("count", "expected"), [(3, 3), (6, 4)])
def test_the_values_of_one_weight_share_a_budget(rewrite, count, expected):
    layers = "".join(floats(f"k{n}", "Exp", "read") + floats(f"y{n}", "Mul", "x", f"k{n}") for n in range(count))
    written = rewrite(weights(1000, 100) + layers, fetching(*(f"y{n}:0" for n in range(count))) + INIT, HOIST)
    assert len(stored(written)) == expected


def placed(text, device):
    return text.replace(" op: ", f' device: "{device}" op: ')


@pytest.mark.parametrize(("device", "expected"), [("/gpu:0", []), ("/task:1/cpu:0", ["work"])])
def test_soft_placement_may_join_one_name_on_two_devices(rewrite, device, expected):
    other = placed(handle("w").replace('{ name: "w"', '{ name: "other"'), device)
    graph = weights().replace(handle("w"), placed(handle("w"), "/task:0/cpu:0")) + SQRT + Y + other
    graph += node("bump", "AssignAddVariableOp", "other", "x", dtype=FLOAT) + floats("z", "Identity", "x", "^bump")
    assert stored(rewrite(graph, fetching("y:0", "z:0") + INIT, HOIST)) == expected


def test_a_variable_that_only_a_branch_initializes_is_not_read_at_load_time(rewrite):
    graph = weights().replace('input: "one"', 'input: "s:1"') + const("p", "bool_val: false", "BOOL")
    assert stored(rewrite(graph + floats("s", "Switch", "one", "p") + SQRT + Y, fetching("y:0") + INIT, HOIST)) == []


def test_an_in_place_op_on_a_read_changes_the_variable(rewrite):
    graph = weights() + SQRT + Y + const("i", "int_val: 0", "INT32") + node("again", "ReadVariableOp", "w", dtype=FLOAT)
    written = rewrite(graph + floats("z", "InplaceAdd", "again", "i", "x"), fetching("y:0", "z:0") + INIT, HOIST)
    assert stored(written) == [] and not written.model.query("read_only").rows


def test_a_custom_op_may_change_any_variable_until_its_effects_are_declared(rewrite, tmp_path):
    graph = weights() + SQRT + Y + node("z", "MyOp", "x")
    written = rewrite(graph, fetching("y:0", "z:0") + INIT, HOIST)
    assert stored(written) == [] and "declare its effects" in written.diagnostics
    (tmp_path / "mine.dl").write_text('custom_effect_free("tf.MyOp").')
    assert len(tfacts.load(tmp_path / "in0", rules=[tmp_path / "mine.dl"]).query("stored_value", passes=[HOIST])) == 1


def table(kind, use):
    """A table that only the collection `table_initializer` fills, and its `use`."""
    types = {"key_dtype": STRING, "value_dtype": FLOAT}
    fill = "LookupTableImportV2" if kind == "HashTableV2" else "LookupTableInsertV2"
    graph = node("t", kind, shared_name='s: "t"', **types) + node(
        "fill", fill, "t", "path", "one", Tin=STRING, Tout=FLOAT
    )
    operands = ("path", "one") if use == "LookupTableFindV2" else ()
    return graph + node("use", use, "t", *operands, Tin=STRING, Tout=FLOAT, Tkeys=STRING, Tvalues=FLOAT)


TABLE_USES = [
    ("HashTableV2", "LookupTableFindV2"),
    ("HashTableV2", "LookupTableSizeV2"),
    ("HashTableV2", "LookupTableExportV2"),
    ("MutableHashTableV2", "LookupTableFindV2"),
]
LISTED = node_list("table_initializer", "fill")


@pytest.mark.parametrize(("kind", "use"), TABLE_USES)
def test_no_init_op_is_added_where_python_runs_default_initializers(rewrite, kind, use):
    graph, rest = weights() + SQRT + Y + table(kind, use), fetching("y:0", "use:0") + LISTED
    written = rewrite(graph, rest + RESTORE, HOIST)
    assert [phase for _, _, phase in written.model.query("entry_point").rows].count("load") == 1
    assert "hoisted/work" in written.upstream("init") and "fill" not in written.upstream("init")
    (entry,) = written.meta_graph.collection_def["local_variables"].bytes_list.value
    assert b"hoisted/restored" in entry and not written.nodes["hoisted/restored"].input


def test_without_a_restore_op_either_the_work_stays(rewrite):
    graph = X + const("read", shape=[4, 4]) + const("one") + const("path", 'string_val: "a"', "STRING") + SQRT + Y
    written = rewrite(graph + table(*TABLE_USES[0]), fetching("y:0", "use:0") + LISTED, HOIST)
    assert stored(written) == [] and "would change which initializers run" in written.diagnostics


@pytest.mark.parametrize(("kind", "use"), TABLE_USES)
def test_the_init_op_that_mends_one_table_runs_the_default_initializers_of_the_others(rewrite, kind, use):
    def renamed(suffix):
        text = table(*TABLE_USES[0])
        return (
            text.replace('"t"', f'"t{suffix}"').replace('"fill"', f'"fill{suffix}"').replace('"use"', f'"use{suffix}"')
        )

    graph = weights() + table(kind, use) + renamed("2") + renamed("_unused")
    rest = fetching("use:0", "use2:0") + node_list("table_initializer", "fill", "fill2", "fill_unused")
    assert set(rewrite(graph, rest, "initialize-tables").nodes["init_op"].input) == {"^fill", "^fill2"}


def test_no_init_op_is_added_if_a_default_initializer_overwrites_a_restored_variable(rewrite):
    graph = weights() + table(*TABLE_USES[0]) + node("reset", "AssignVariableOp", "w", "one", dtype=FLOAT)
    local = packed_list("local_variables", "VariableDef", 'variable_name: "w:0" initializer_name: "reset"')
    written = rewrite(graph + SQRT + Y, fetching("use:0", "y:0") + LISTED + local + RESTORE, "initialize-tables", HOIST)
    assert "init_op" not in written.nodes and "it also changes 'w'" in written.diagnostics and stored(written) == []


def test_models_with_other_weights_store_their_values_apart(rewrite):
    def container(index):
        written = rewrite(weights() + SQRT + Y, fetching("y:0") + INIT, HOIST, index=index)
        return written.nodes["hoisted/work/value"].attr["container"].s

    assert container("first") == container("first") != container("second")


def test_a_constant_condition_stays_visible_to_the_optimizer(rewrite):
    graph = weights(4, 4) + floats("root", "Sqrt", "one") + floats("p", "Less", "root", "one")
    graph += floats("y", "Select", "p", "x", "x") + floats("z", "Mul", "x", "root")
    assert stored(rewrite(graph, fetching("y:0", "z:0") + INIT, HOIST)) == []
    assert stored(
        rewrite(graph.replace('"Sqrt" input: "one"', '"Sqrt" input: "read"'), fetching("y:0") + INIT, HOIST)
    ) == ["p"]


def test_pruning_keeps_the_initializer_of_a_stored_value(rewrite):
    graph = weights() + SQRT + Y + table(*TABLE_USES[0])
    assert "hoisted/restored" in rewrite(graph, fetching("y:0") + LISTED + RESTORE, HOIST, "prune-unreachable").nodes


@pytest.mark.parametrize(
    ("axes", "expected"), [("int_val: 0 int_val: 1", ["work"]), ("int_val: 1 int_val: -1", []), ("int_val: 0", [])]
)
def test_an_axis_that_is_given_twice_fails(rewrite, axes, expected):
    graph = weights(4, 4) + const("axes", axes, "INT32", [2]) + floats("work", "Sum", "read", "axes", **shaped()) + Y
    assert stored(rewrite(graph, fetching("y:0") + INIT, HOIST)) == expected


def test_the_stated_shape_of_a_variable_that_declares_none_is_not_trusted(rewrite):
    graph = weights().replace(handle("w"), handle("w").replace(shape(), "shape { unknown_rank: true }"))
    graph += node("again", "ReadVariableOp", "w", dtype=FLOAT, **shaped(4, 4)) + floats(
        "work", "MatMul", "again", "again", **shaped(4, 4)
    )
    assert stored(rewrite(graph + Y, fetching("y:0") + INIT, HOIST)) == []


def test_a_constant_of_one_repeated_value_is_no_weight(rewrite):
    graph = (
        weights(500)
        + const("twos", "float_val: 2", shape=[500, 500])
        + floats("work", "Mul", "twos", "read", **shaped(500, 500))
    )
    graph = graph.replace(
        node("read", "ReadVariableOp", "w", dtype=FLOAT),
        node("read", "ReadVariableOp", "w", dtype=FLOAT, **shaped(500)),
    )
    assert "any-size" in rewrite(graph + Y, fetching("y:0") + INIT, HOIST).diagnostics


def test_what_reaches_an_in_place_op_through_a_variable_is_not_stored(rewrite):
    graph = weights() + SQRT + handle("scratch") + node("put", "AssignVariableOp", "scratch", "work", dtype=FLOAT)
    graph += node("get", "ReadVariableOp", "scratch", "^put", dtype=FLOAT) + const("i", "int_val: 0", "INT32")
    assert stored(rewrite(graph + floats("y", "InplaceAdd", "get", "i", "x"), fetching("y:0") + INIT, HOIST)) == []


def test_a_tf1_model_keeps_its_init_op_and_its_signatures(rewrite):
    graph = weights() + SQRT + Y + node("main", "NoOp")
    written = rewrite(graph, fetching("y:0") + RESTORE + node_list("saved_model_main_op", "main"), HOIST)
    assert "hoisted/work" in written.upstream("init") and not written.nodes["main"].input
    assert list(written.meta_graph.signature_def) == ["serving_default"]


@pytest.mark.parametrize(
    ("fill", "reason"),
    [
        (
            const("keys", 'string_val: "a" string_val: "a"', "STRING", [2])
            + node("fill", "LookupTableImportV2", "t", "keys", "one", Tin=STRING, Tout=FLOAT),
            "a key twice",
        ),
        (node("fill", "InitializeTableFromTextFileV2", "t", "path"), "not an asset"),
    ],
)
def test_an_initializer_that_would_fail_the_load_is_left_out(rewrite, fill, reason):
    graph = (
        weights()
        + node("t", "HashTableV2", key_dtype=STRING, value_dtype=FLOAT)
        + fill
        + node("n", "LookupTableSizeV2", "t")
    )
    written = rewrite(graph, fetching("n:0") + LISTED, "initialize-tables")
    assert "init_op" not in written.nodes and reason in written.diagnostics
