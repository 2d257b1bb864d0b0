"""Each check on a model that it must report, and on one that differs as little as possible and is sound."""

import pytest
from graphs import FLOAT, INT, RESOURCE, STRING, call, const, function, handle, inner, node, reference
from served import (
    ASSIGN_V,
    BOOL,
    CHECKPOINT,
    FIND,
    INT64,
    NOISE,
    READ_V,
    RESTORE,
    X,
    fill,
    found,
    init,
    table,
)
from support import assign, constant, model, read, variable

import tfacts


def test_uninitialized_variable(check):
    assert found(check(READ_V + ASSIGN_V)) == {("uninitialized-variable", "v")}
    assert found(check(READ_V + ASSIGN_V, init("set"))) == set()
    assert found(check(READ_V + ASSIGN_V, RESTORE, CHECKPOINT)) == set()
    assert "has no checkpoint" in check(READ_V + ASSIGN_V, RESTORE).findings[0].message


def test_a_variable_that_only_the_object_graph_restores(check):
    (finding,) = check(READ_V, 'object_graph_def { nodes { variable { name: "v" } } }').findings
    assert "TF Serving and the C++ loader fail, though tf.saved_model.load works" in finding.message
    assert "model.export()" in finding.fix


@pytest.mark.parametrize(("order", "is_sound"), [(["^set"], True), ([], False)])
def test_a_request_may_assign_a_variable_before_it_reads_it(check, order, is_sound):
    graph = (
        handle("v")
        + ASSIGN_V
        + node("r", "ReadVariableOp", "v", *order, dtype=FLOAT)
        + node("y", "Identity", "r", "^set", T=FLOAT)
    )
    assert (("uninitialized-variable", "v") not in found(check(graph))) == is_sound


def test_many_variables_are_one_finding_with_the_path_to_the_first(check):
    body = inner("read", "ReadVariableOp", "h", dtype=FLOAT)
    graph = function("__inference_get_12", {"h": RESOURCE}, {"y": "read:value:0"}, body)
    graph += "".join(
        handle(f"v{n:03}") + call(f"c{n}", "__inference_get_12", {f"v{n:03}": RESOURCE}) for n in reversed(range(200))
    )
    (finding,) = check(graph + node("y", "AddN", *(f"c{n}" for n in range(200)), T=FLOAT, N="i: 200")).findings
    assert len(finding.subjects) == 200
    assert "'v000', 'v001', 'v002', 'v003', 'v004' and 195 more" in finding.message
    assert [step.text for step in finding.path] == [
        "a request for 'serve'",
        "StatefulPartitionedCall 'c0' calls @__inference_get_12",
        "ReadVariableOp 'read'",
    ]
    assert finding.site.node == "read@__inference_get_12"


def test_uninitialized_table(check):
    assert "has no initializer" in check(table() + FIND).findings[0].message
    assert found(check(table() + FIND + fill())) == {("uninitialized-table", "words")}
    assert found(check(table() + FIND + fill(), init("fill"))) == set()
    assert found(check(table(kind="MutableHashTableV2") + FIND)) == set()


def test_unfed_placeholder(check):
    product = node("y", "Mul", "x", "rate", T=FLOAT) + const("one")
    assert found(check(product + node("rate", "Placeholder", dtype=FLOAT))) == {("unfed-placeholder", "rate")}
    assert (
        found(
            check(
                product
                + node("rate", "PlaceholderWithDefault", "one", dtype=FLOAT, shape="shape {}")
                + node("label", "Placeholder", dtype=FLOAT)
            )
        )
        == set()
    )


def test_signature_writes_state(check):
    graph = handle("v") + ASSIGN_V + node("add", "AssignAddVariableOp", "v", "x", dtype=FLOAT)
    assert found(check(graph + node("y", "Identity", "x", "^add", T=FLOAT), init("set"))) == {
        ("signature-writes-state", "v")
    }
    stack = (
        const("n", "int_val: 1", "INT32")
        + node("s", "StackV2", "n", elem_type=FLOAT)
        + node("y", "StackPushV2", "s", "x", T=FLOAT)
    )
    assert found(check(graph + stack, init("set"))) == set()


def test_random_output(check):
    assert found(check(NOISE + node("y", "AddV2", "x", "noise", T=FLOAT))) == {("random-output", "noise")}
    assert found(check(NOISE + node("y", "ZerosLike", "noise", T=FLOAT))) == set()
    assert found(check(NOISE + node("y", "Identity", "x", "^noise", T=FLOAT))) == set()


@pytest.mark.parametrize(("update", "is_random"), [(["^add"], True), ([], False)])
def test_a_stateless_op_is_random_if_the_request_updates_its_seed(check, update, is_random):
    graph = handle("v") + ASSIGN_V + node("add", "AssignAddVariableOp", "v", "x", dtype=FLOAT)
    graph += node("state", "ReadVariableOp", "v", *update, dtype=FLOAT) + node("size", "Shape", "x", T=FLOAT)
    graph += node("seed", "Cast", "state", SrcT=FLOAT, DstT=INT64) + node("y", "StatelessRandomUniform", "size", "seed")
    assert (("random-output", "y") in found(check(graph, init("set")))) == is_random


@pytest.mark.parametrize(("default", "expected"), [("false", set()), ("true", {("random-output", "noise")})])
def test_a_branch_that_a_default_rules_out_does_not_count(check, default, expected):
    graph = "".join(
        [
            const("default", f"bool_val: {default}", "BOOL"),
            node("training", "PlaceholderWithDefault", "default", dtype=BOOL, shape="shape {}"),
            node("switch", "Switch", "x", "training", T=FLOAT),
            node("size", "Shape", "switch:1", T=FLOAT),
            node("noise", "RandomUniform", "size", dtype=FLOAT, T=INT),
            node("y", "Merge", "switch:0", "noise", T=FLOAT, N="i: 2"),
        ]
    )
    assert found(check(graph)) == expected


@pytest.mark.parametrize(("order", "expected"), [([], {("unordered-initializers", "v")}), (["^set"], set())])
def test_unordered_initializers(check, order, expected):
    graph = READ_V + ASSIGN_V + handle("w") + node("r", "ReadVariableOp", "v", *order, dtype=FLOAT)
    graph += node("copy", "AssignVariableOp", "w", "r", dtype=FLOAT) + node("all", "NoOp", "^set", "^copy")
    assert found(check(graph, init("all"))) == expected


def test_what_a_custom_op_does_to_a_variable_is_a_blind_spot_and_no_error(check):
    report = check(READ_V + node("load", "Homemade", "v"), init("load"))
    assert found(report) == {("unknown-op", "Homemade")}
    assert [spot.text for spot in report.blind_spots] == ["it is not known what tf.Homemade does with 'v'"]


def test_blind_spots_of_one_kind_make_one_line(check):
    graph = "".join(handle(f"v{n:02}") + node(f"use{n}", "Homemade", f"v{n:02}") for n in range(40))
    (spot,) = check(graph + node("y", "Identity", "x", *(f"^use{n}" for n in range(40)), T=FLOAT)).blind_spots
    assert spot.text.endswith("does with 'v00', 'v01', 'v02', 'v03', 'v04' and 35 more (40 places)")
    assert spot.site.node == "use0"


def mapped(body):
    graph = function("scale", {"x": FLOAT, "h": RESOURCE}, {"y": "read:value:0"}, body) + handle("v") + ASSIGN_V
    elements = {"output_types": f"list {{ {FLOAT} }}", "output_shapes": "list { shape {} }"}
    graph += node(
        "rows", "TensorDataset", "x", Toutput_types=elements["output_types"], output_shapes="list { shape {} }"
    )
    captured = {"f": 'func { name: "scale" }', "Targuments": f"list {{ {RESOURCE} }}"}
    graph += node("scaled", "MapDataset", "rows", "v", **captured, **elements)
    return graph + node("y", "DatasetToSingleElement", "scaled", **elements)


def test_a_dataset_that_only_reads_a_variable_is_no_blind_spot(check):
    graph = mapped(inner("read", "ReadVariableOp", "h", dtype=FLOAT))
    assert not check(graph, init("set")).blind_spots
    assert found(check(graph, init("set"))) == set()
    assert found(check(graph)) == {("uninitialized-variable", "v")}


def test_a_dataset_that_may_assign_a_variable_is_a_blind_spot(check):
    assignment = inner("set", "AssignVariableOp", "h", "x", dtype=FLOAT)
    report = check(mapped(assignment + inner("read", "ReadVariableOp", "h", "^set", dtype=FLOAT)))
    assert found(report) == set()
    assert [spot.text for spot in report.blind_spots] == ["it is not known what tf.MapDataset does with 'v'"]


def test_init_overwrites_checkpoint(check):
    graph = READ_V + ASSIGN_V + node("reset", "AssignVariableOp", "v", "one", dtype=FLOAT)
    assert found(check(graph, RESTORE + init("reset"), CHECKPOINT)) == {("init-overwrites-checkpoint", "v")}
    assert found(check(graph, RESTORE + init("reset"))) == set()


def test_keys_survive_a_new_export(check):
    names = (
        "hash_table_b32421ba-7de3-47a2-b1fd-9bcda94f7a26",
        "hash_table_00000000-1111-4222-8333-444444444444",
        "words",
    )
    first, second, other = (check(table(shared=name) + FIND).findings[0].fingerprint for name in names)
    assert first == second != other


@pytest.mark.parametrize(
    ("initializer", "expected"), [("", {("uninitialized-variable", "v")}), (assign("%h", "%c"), set())]
)
def test_mlir_is_checked_alike(initializer, expected):
    text = f"""module attributes {{tf_saved_model.semantics}} {{
        "tf_saved_model.session_initializer"() {{initializers = [@init]}} : () -> ()
        func.func @init() attributes {{tf_saved_model.exported_names = ["init"]}} {{
          {variable("%h", "v")}\n {constant("%c")}\n {initializer}\n return }}
        func.func @f() -> !f attributes {{tf_saved_model.exported_names = ["get"]}} {{
          {variable("%h", "v")}\n {read("%v", "%h")}\n return %v : !f }} }}"""
    assert found(model(text).check()) == expected


def test_a_graph_without_signatures_raises_no_false_alarm(tmp_path):
    (tmp_path / "g").write_text(X + READ_V + ASSIGN_V + NOISE)
    report = tfacts.load(tmp_path / "g").check()
    assert found(report) == set()
    assert "no signatures" in report.blind_spots[0].text


def test_the_matrix_of_reads_and_writes(check):
    (resource,) = check(READ_V + ASSIGN_V, init("set")).resources
    assert resource == ("v", "v", "variable", (("serve", True, False), ("init op", False, True)))


@pytest.mark.parametrize(
    ("name", "key"), [("table_141", "absent:table_#"), ("121057", "absent:#"), ("layer_2", "absent:layer_2")]
)
def test_the_keys_that_baselines_store(check, name, key):
    assert check(table(shared=name) + FIND).findings[0].keys == (key,)


@pytest.mark.parametrize(("default", "is_random"), [("0", False), ("0.5", True)])
def test_dropout_at_a_default_rate_of_zero_is_not_random(check, default, is_random):
    graph = (
        NOISE
        + const("default", f"float_val: {default}")
        + node("rate", "PlaceholderWithDefault", "default", dtype=FLOAT, shape="shape {}")
    )
    assert bool(found(check(graph + node("y", "GreaterEqual", "noise", "rate", T=FLOAT)))) == is_random


@pytest.mark.parametrize(("flag", "is_random"), [("true", False), ("false", True)])
def test_a_constant_flag_is_followed_through_a_call_and_a_negation(check, flag, is_random):
    body = inner("not", "LogicalNot", "flag") + inner("size", "Shape", "x", T=FLOAT)
    body += inner("noise", "RandomUniform", "size:output:0", dtype=FLOAT, T=INT)
    body += inner("pick", "SelectV2", "not:y:0", "noise:output:0", "x", T=FLOAT)
    graph = function("layer", {"x": FLOAT, "flag": BOOL}, {"y": "pick:output:0"}, body) + const(
        "flag", f"bool_val: {flag}", "BOOL"
    )
    assert bool(found(check(graph + call("y", "layer", {"x": FLOAT, "flag": BOOL})))) == is_random


def test_an_anonymous_table_is_not_the_one_that_the_init_op_filled(check):
    graph = node("t", "AnonymousHashTable", key_dtype=STRING, value_dtype=INT64) + FIND + fill()
    assert found(check(graph, init("fill"))) == {("uninitialized-table", "t")}


@pytest.mark.parametrize(
    ("placeholder_of", "said"), [("request", "Every request fails"), ("load", "Loading fails")], ids=["request", "load"]
)
def test_an_unfed_placeholder_keeps_its_key_in_either_phase(check, placeholder_of, said):
    graph = node("p", "Placeholder", dtype=FLOAT) + node("q", "Neg", "p", T=FLOAT)
    graph += node("y", "Neg", "q" if placeholder_of == "request" else "x", T=FLOAT)
    (finding,) = check(graph, init("q") if placeholder_of == "load" else "").findings
    assert finding.predicts.startswith(said)
    assert finding.keys == ("unfed:p",)


def test_an_init_op_that_reads_what_a_missing_checkpoint_would_hold(check):
    graph = handle("v") + ASSIGN_V + node("r", "ReadVariableOp", "v", dtype=FLOAT) + node("y", "Neg", "x", T=FLOAT)
    (finding,) = check(graph, RESTORE + init("r")).findings
    assert "variables/ folder" in finding.fix
    assert finding.keys == ("at-load:v",)


def either(then, otherwise):
    """`y` is an If on the input, whose branches `read` the variable or `skip` it."""
    graph = function("read", {"h": RESOURCE}, {"y": "r:value:0"}, inner("r", "ReadVariableOp", "h", dtype=FLOAT))
    graph += function("again", {"h": RESOURCE}, {"y": "r:value:0"}, inner("r", "ReadVariableOp", "h", dtype=FLOAT))
    one = inner("c", "Const", dtype=FLOAT, value="tensor { dtype: DT_FLOAT tensor_shape {} }")
    graph += function("skip", {"h": RESOURCE}, {"y": "c:output:0"}, one)
    branches = {"then_branch": f'func {{ name: "{then}" }}', "else_branch": f'func {{ name: "{otherwise}" }}'}
    types = {"Tcond": FLOAT, "Tin": f"list {{ {RESOURCE} }}", "Tout": f"list {{ {FLOAT} }}"}
    return graph + node("y", "If", "x", "v", **branches, **types)


V1_BRANCH = node("flag", "Less", "x", "x", T=FLOAT) + node("switch", "Switch", "x", "flag", T=FLOAT)
V1_BRANCH += node("pivot", "Identity", "switch:1", T=FLOAT) + node("r", "ReadVariableOp", "v", "^pivot", dtype=FLOAT)
V1_BRANCH += node("merge", "Merge", "switch:0", "r", T=FLOAT, N="i: 2")


@pytest.mark.parametrize(
    ("graph", "severity"),
    [
        (either("read", "skip"), "warning"),
        (either("read", "again"), "error"),
        (V1_BRANCH + node("y", "Identity", "merge", T=FLOAT), "warning"),
        (V1_BRANCH + node("y", "ReadVariableOp", "v", "^merge", dtype=FLOAT), "error"),
    ],
    ids=["one-branch", "both-branches", "v1-branch", "after-v1-branch"],
)
def test_a_variable_that_only_some_inputs_lead_to_is_a_warning(check, graph, severity):
    (finding,) = check(handle("v") + graph).findings
    assert (finding.severity, finding.keys) == (severity, ("never-assigned:v",))


def test_a_fetched_reference_variable_needs_a_value(check):
    graph = reference("y") + const("one") + node("set", "Assign", "y", "one", T=FLOAT)
    assert found(check(graph)) == {("uninitialized-variable", "y")}
    assert found(check(graph, init("set"))) == set()


@pytest.mark.parametrize(("used", "severity"), [("x", "warning"), ("p", "error")])
def test_an_unfed_placeholder_that_a_function_ignores_is_a_warning(check, used, severity):
    graph = function("f", {"x": FLOAT, "p": FLOAT}, {"y": "n:y:0"}, inner("n", "Neg", used, T=FLOAT))
    (finding,) = check(
        graph + node("p", "Placeholder", dtype=FLOAT) + call("y", "f", {"x": FLOAT, "p": FLOAT})
    ).findings
    assert (finding.severity, finding.keys) == (severity, ("unfed:p",))


def test_an_idle_call_that_only_the_restore_op_needs_misses_no_feed(check):
    same = function("same", {"a": FLOAT}, {"b": "copy:output:0"}, inner("copy", "Identity", "a", T=FLOAT))
    graph = same + node("path", "Placeholder", dtype=FLOAT) + call("load", "same", {"path": FLOAT})
    saver = 'saver_def { filename_tensor_name: "path:0" restore_op_name: "load" }'
    report = check(graph + node("y", "Neg", "x", "^load", T=FLOAT), saver)
    assert [each.severity for each in report.findings if each.rule == "unfed-placeholder"] == ["warning"]
