import pytest
from graphs import FLOAT, INT, const, handle, meta_graph, node, save, shape, signature
from inference.programs import node_shapes

import tfacts
from tfacts.inference.run import infer

BOOL = "type: DT_BOOL"
X = node("x", "Placeholder", dtype=FLOAT, shape=shape(-1, 4))
READ = handle("w", 2, 4) + node("read", "ReadVariableOp", "w", dtype=FLOAT)
ZERO = const("zero", "int_val: 0", "INT32")


def serving(*outputs, name="serve", **inputs):
    return signature(name, inputs or {"x": ("x:0", "FLOAT", (-1, 4))}, {each: f"{each}:0" for each in outputs})


def shapes(folder, graph, entries):
    return node_shapes(save(folder, meta_graph(graph, entries)))


def assign(name, value, validates):
    return node(name, "AssignVariableOp", "w", value, dtype=FLOAT, validate_shape=f"b: {validates}")


def test_only_what_the_entry_points_run_is_examined(tmp_path):
    graph = X + node("y", "Neg", "x", T=FLOAT) + node("idle", "Neg", "x", T=FLOAT)
    assert shapes(tmp_path, graph, serving("y")) == {"x": "[x[0], 4]", "y": "[x[0], 4]"}


def test_a_value_that_one_signature_feeds_covers_both_its_sources(tmp_path):
    graph = const("c", shape=(2, 4)) + node("y", "Neg", "c", T=FLOAT)
    entries = signature("plain", {}, {"y": "y:0"}) + serving("y", c=("c:0", "FLOAT", (3, 4)))
    assert shapes(tmp_path, graph, entries)["y"] == "[?, 4]"


def test_many_signatures_on_the_same_inputs_share_a_context(tmp_path):
    graph = X + "".join(node(f"y{n}", "Neg", "x", T=FLOAT) for n in range(30))
    folder = save(tmp_path, meta_graph(graph, "".join(serving(f"y{n}", name=f"s{n}") for n in range(30))))
    assert len(infer(tfacts.load(folder)._module).contexts) == 1


def test_many_signatures_that_each_cut_the_graph_are_not_all_examined_apart(tmp_path):
    graph = X + "".join(node(f"y{n}", "Neg", f"y{n - 1}" if n else "x", T=FLOAT) for n in range(400))
    entries = "".join(serving("y399", name=f"s{n:03}", x=(f"y{n}:0", "FLOAT", (n,))) for n in range(399))
    inference = infer(tfacts.load(save(tmp_path, meta_graph(graph, entries)))._module)
    assert len(inference.roots) == 399
    assert len(inference.contexts) < 150


def test_a_variable_covers_what_a_later_signature_assigns(tmp_path):
    entries = serving("read") + serving("done", name="update")
    graph = X + READ + assign("set", "x", "false") + node("done", "Identity", "x", "^set", T=FLOAT)
    assert shapes(tmp_path, graph, entries)["read"] == "[?, 4]"


@pytest.mark.parametrize(("validates", "read"), [("true", "[2, 4]"), ("false", "[?, 4]")])
def test_a_validated_assignment_keeps_the_shape_that_loading_gave(tmp_path, validates, read):
    graph = X + READ + const("start", shape=(2, 4)) + assign("init", "start", "true") + assign("set", "x", validates)
    graph += node("done", "Identity", "x", "^set", T=FLOAT)
    entries = serving("read", "done") + signature("__saved_model_init_op", {}, {"__saved_model_init_op": "init"})
    assert shapes(tmp_path, graph, entries)["read"] == read


def test_an_assignment_through_an_unknown_handle_may_change_any_variable(tmp_path):
    graph = X + READ + node("h", "Custom") + node("set", "AssignVariableOp", "h", "x", dtype=FLOAT)
    graph += node("done", "Identity", "x", "^set", T=FLOAT)
    assert shapes(tmp_path, graph, serving("read", "done"))["read"] == "[?, 4]"


def test_a_v1_loop_keeps_the_dimensions_that_its_body_keeps(tmp_path):
    graph = X + ZERO + node("go", "Custom") + node("in", "Enter", "x", T=FLOAT, frame_name='s: "f"')
    graph += node("merge", "Merge", "in", "next", T=FLOAT, N="i: 2") + node("switch", "Switch", "merge", "go", T=FLOAT)
    graph += node("grown", "ConcatV2", "switch:1", "switch:1", "zero", T=FLOAT, N="i: 2", Tidx=INT)
    graph += node("next", "NextIteration", "grown", T=FLOAT) + node("out", "Exit", "switch", T=FLOAT)
    assert shapes(tmp_path, graph, serving("out"))["out"] == "[?, 4]"


@pytest.mark.parametrize(("fed", "merged"), [({}, "[2]"), ({"flag": ("flag:0", "BOOL", ())}, "[?]")])
def test_a_default_rules_out_a_v1_branch_unless_it_is_fed(tmp_path, fed, merged):
    graph = X + const("no", "bool_val: false", "BOOL") + const("two", shape=(2,)) + const("three", shape=(3,))
    graph += node("flag", "PlaceholderWithDefault", "no", dtype=BOOL, shape=shape())
    graph += node("a", "Switch", "two", "flag", T=FLOAT) + node("b", "Switch", "three", "flag", T=FLOAT)
    graph += node("merge", "Merge", "a:0", "b:1", T=FLOAT, N="i: 2")
    assert shapes(tmp_path, graph, serving("merge", **fed))["merge"] == merged


@pytest.mark.parametrize(("producer", "expected"), [(21, "unknown"), (22, "[]")])
def test_an_empty_shape_of_an_old_placeholder_stands_for_any(tmp_path, producer, expected):
    graph = node("x", "Placeholder", dtype=FLOAT, shape=shape()) + f"versions {{ producer: {producer} }}"
    (tmp_path / "graph.pbtxt").write_text(graph)
    assert node_shapes(tmp_path / "graph.pbtxt") == {"x": expected}


def test_a_colocation_attribute_names_no_function(tmp_path):
    merge = node("y", "Merge", "x", "x", T=FLOAT, N="i: 2", _class='list { s: "loc:@x" }')
    assert shapes(tmp_path, X + merge, serving("y"))["y"] == "[x[0], 4]"
