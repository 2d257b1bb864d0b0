"""`inline` on a graph."""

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

NEGATE = inner("neg", "Neg", "x", T=FLOAT)
BUMP = inner("bump", "AssignAddVariableOp", "h", "x", dtype=FLOAT)
AWAITED = 'control_ret { key: "bump" value: "bump" }'
ON_X, ON_V = {"x": FLOAT}, {"x": FLOAT, "v": RESOURCE}


def nested(text):
    return text.replace("node {", "node_def {")


def negating(more="", name="f"):
    return function(name, ON_X, {"y": "neg:y:0"}, NEGATE + more)


def bumping(controls=AWAITED):
    return handle("v") + function("f", {"x": FLOAT, "h": RESOURCE}, {"y": "neg:y:0"}, NEGATE + BUMP + controls)


def waiting(text, *names):
    return text.replace(" attr {", "".join(f' input: "^{name}"' for name in names) + " attr {", 1)


def marked(name, value="b: true"):
    return f'attr {{ key: "{name}" value {{ {value} }} }}'


def ops(written, name):
    return sorted(written.nodes[each].op for each in written.upstream(name))


def test_nested_calls_become_nodes_and_a_fetched_call_keeps_its_name(rewrite):
    twice = nested(call("a", "f", ON_X) + call("b", "f", {"a:output:0": FLOAT}))
    graph = X + negating() + function("g", ON_X, {"y": "b:output:0"}, twice) + call("y", "g", ON_X)
    written = rewrite(graph, fetching("y:0"), "inline")
    assert ops(written, "y") == ["Identity", "Neg", "Neg", "Placeholder"]
    assert "inlined 3 calls, and left 0" in written.summary
    assert not written.model.check().findings


def test_an_unused_result_is_not_computed(rewrite):
    pair = function(
        "f", ON_X, {"y": "neg:y:0", "z": "inverse:output:0"}, NEGATE + inner("inverse", "MatrixInverse", "x", T=FLOAT)
    )
    both = call("both", "f", ON_X).replace(
        f'"Tout" value {{ list {{ {FLOAT}', f'"Tout" value {{ list {{ {FLOAT} {FLOAT}'
    )
    written = rewrite(X + pair + both + floats("y", "Abs", "both"), fetching("y:0"), "inline")
    assert ops(written, "y") == ["Abs", "Neg", "Placeholder"]
    written = rewrite(X + pair + both, fetching("both:0", "both:1"), "inline")
    assert written.nodes["both"].op == "IdentityN" and written.nodes["both"].input == ["neg", "inverse"]


def test_effects_keep_their_place_between_control_edges(rewrite):
    graph = (
        X
        + bumping()
        + node("before", "AssignVariableOp", "v", "x", dtype=FLOAT)
        + waiting(call("c", "f", ON_V), "before")
    )
    written = rewrite(graph + node("y", "ReadVariableOp", "v", "^c", dtype=FLOAT), fetching("y:0"), "inline")
    assert (
        "before" in written.upstream("bump") and "bump" in written.upstream("y") and "neg" not in written.upstream("y")
    )


@pytest.mark.parametrize(("assigned", "kind"), [("x", "Identity"), ("one:output:0", "StatefulPartitionedCall")])
def test_a_call_stays_if_only_an_operand_puts_its_effect_after_a_read(rewrite, assigned, kind):
    body = NEGATE + nested(const("one")) + inner("bump", "AssignVariableOp", "h", assigned, dtype=FLOAT) + AWAITED
    graph = X + handle("v") + function("f", {"x": FLOAT, "h": RESOURCE}, {"y": "neg:y:0"}, body)
    graph += node("old", "ReadVariableOp", "v", dtype=FLOAT) + call("y", "f", {"old": FLOAT, "v": RESOURCE})
    assert rewrite(graph, fetching("y:0"), "inline").nodes["y"].op == kind


def test_a_copy_differs_from_other_names_in_more_than_case(rewrite):
    written = rewrite(X + negating() + call("Neg", "f", ON_X), fetching("Neg:0"), "inline")
    assert written.nodes["Neg"].input == ["neg_1"]


def test_a_returned_argument_still_waits_for_the_control_inputs(rewrite):
    graph = X + function("f", ON_X, {"y": "x"}, "") + floats("check", "CheckNumerics", "x", message='s: ""')
    graph += waiting(call("c", "f", ON_X), "check") + floats("y", "Neg", "c")
    written = rewrite(graph, fetching("y:0"), "inline")
    assert ops(written, "y") == ["CheckNumerics", "Identity", "Neg", "Placeholder"]


def test_calls_in_a_function_that_stays_are_inlined_without_taking_an_arguments_name(rewrite):
    outer = function(
        "g", {"neg": FLOAT}, {"y": "c:output:0"}, nested(call("c", "f", {"neg": FLOAT})) + marked("_noinline")
    )
    written = rewrite(X + negating() + outer + call("y", "g", ON_X), fetching("y:0"), "inline")
    assert [(each.name, *each.input) for each in written.functions["g"].node_def] == [("neg_1", "neg")]
    assert written.nodes["y"].op == "StatefulPartitionedCall"


def test_a_copy_takes_the_device_of_the_call_and_keeps_its_colocation(rewrite):
    near = inner("near", "Abs", "x", T=FLOAT, _class='list { s: "loc:@neg" s: "loc:@x" }')
    placed = call("y", "f", ON_X).replace(" op:", ' device: "/cpu:0" op:')
    written = rewrite(X + floats("neg", "Sin", "x") + negating(near) + placed, fetching("y:0"), "inline")
    assert written.nodes["neg_1"].device == "/cpu:0" and written.nodes["near"].attr["_class"].list.s == [b"loc:@neg_1"]


def test_the_init_op_may_be_a_call(rewrite):
    graph = X + bumping() + const("one") + call("init", "f", {"one": FLOAT, "v": RESOURCE}) + floats("y", "Abs", "x")
    written = rewrite(graph, fetching("y:0") + node_list("legacy_init_op", "init"), "inline")
    assert "bump" in written.upstream("init")


Y = call("y", "f", ON_X)
NOISE = nested(const("size", "int_val: 1", "INT32", [1]))
NOISE += inner("noise", "RandomUniform", "size:output:0", T=INT, dtype=FLOAT, seed="i: 7")
SWITCH = const("flag", "", "BOOL") + floats("taken", "Switch", "x", "flag")
PAIR = const("a", shape=[2]) + const("b", shape=[3])
CLASH = nested(PAIR) + inner("sum", "AddV2", "a:output:0", "b:output:0", T=FLOAT)
TABLE = inner("t", "HashTableV2", key_dtype=INT, value_dtype=FLOAT, use_node_name_sharing="b: true")


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        (negating(marked("_noinline")) + Y, "marked to stay whole"),
        (negating(marked("_XlaMustCompile")) + Y, "compiled"),
        (negating(marked("api_implements", 's: "lstm"')) + Y, "swap its function"),
        (negating(nested(call("again", "f", ON_X))) + Y, "recursion"),
        (negating(NOISE) + Y, "state of its own"),
        (negating(TABLE) + Y, "state of its own"),
        (negating(inner("mine", "MyOp", "x")) + Y, "custom op"),
        (negating(inner("odd", "Sqrt", "x", T=INT)) + Y, "a server may refuse"),
        (function("f", ON_X, {"y": "sum:z:0"}, CLASH) + Y, "shapes that do not fit"),
        (negating(CLASH) + Y, "shapes that do not fit"),
        (negating() + PAIR + call("c", "f", {"a": FLOAT}) + floats("y", "AddV2", "c", "b"), "hides a conflict"),
        (negating().replace(' op: "Neg"', ' device: "/gpu:0" op: "Neg"') + Y, "device"),
        (negating() + const("i", "", "INT32") + call("y", "f", {"i": INT}), "does not fit its function"),
        (negating() + SWITCH + call("y", "f", {"taken": FLOAT}), "V1 control flow"),
        (bumping("") + call("y", "f", ON_V), "no control output waits for"),
        (bumping() + call("c", "f", ON_V) + floats("y", "Abs", "c"), "only its results are awaited"),
    ],
    ids=lambda each: each if len(each) < 40 else "",
)
def test_what_stays_a_call(rewrite, graph, reason):
    written = rewrite(X + graph, fetching("y:0"), "inline")
    assert "StatefulPartitionedCall" in ops(written, "y")
    assert any(reason in row[-1] for row in written.model.query("uninlined_call").rows)


@pytest.mark.parametrize("late", ["", signature("late", {"u": ("u:0", "FLOAT")}, {"z": "z:0"})], ids=["unrun", "fed"])
def test_a_call_hides_a_conflict_that_no_request_meets(rewrite, late):
    graph = X + negating() + PAIR + call("c", "f", {"a": FLOAT}) + floats("u", "Identity", "c")
    graph += floats("y", "AddV2", "u", "x") + floats("z", "AddV2", "u", "b")
    assert rewrite(graph, fetching("y:0") + late, "inline").nodes["c"].op == "StatefulPartitionedCall"


def test_a_fed_call_stays(rewrite):
    graph = X + negating() + call("c", "f", ON_X) + floats("y", "Abs", "c")
    written = rewrite(graph, fetching("y:0") + signature("late", {"c": ("c:0", "FLOAT")}, {"y": "y:0"}), "inline")
    assert written.nodes["c"].op == "StatefulPartitionedCall"


def chain(length):
    steps = "".join(inner(f"n{n}", "Neg", f"n{n - 1}:y:0" if n else "x", T=FLOAT) for n in range(length))
    return function("f", ON_X, {"y": f"n{length - 1}:y:0"}, steps)


@pytest.mark.parametrize(("callers", "length", "stays"), [(2, 300, False), (8, 300, True), (8, 20, False)])
def test_many_signatures_do_not_each_get_a_large_function(rewrite, callers, length, stays):
    graph = X + chain(length) + "".join(call(f"y{n}", "f", ON_X) for n in range(callers))
    written = rewrite(
        graph, "".join(signature(f"s{n}", {"x": "x:0"}, {"y": f"y{n}:0"}) for n in range(callers)), "inline"
    )
    assert (written.nodes["y0"].op == "StatefulPartitionedCall") == stays


def test_a_tree_of_calls_is_not_unfolded(rewrite):
    graph = X + negating(name="f0") + call("y", "f40", ON_X)
    for n in range(40):
        twice = nested(call("a", f"f{n}", ON_X) + call("b", f"f{n}", {"a:output:0": FLOAT}))
        graph += function(f"f{n + 1}", ON_X, {"y": "b:output:0"}, twice)
    written = rewrite(graph, fetching("y:0"), "inline")
    assert sum(len(each.node_def) for each in written.functions.values()) + len(written.nodes) < 20_000


def test_a_constant_is_never_stored_twice(rewrite):
    body = nested(const("w", "float_val: [1, 2]", shape=[5000])) + inner("mul", "Mul", "x", "w:output:0", T=FLOAT)
    graph = X + function("f", ON_X, {"y": "mul:z:0"}, body) + call("a", "f", ON_X)
    written = rewrite(graph + call("y", "f", {"a": FLOAT}), fetching("y:0"), "inline")
    assert ops(written, "y") == ["Const", "Identity", "Mul", "Mul", "Placeholder"]
    whole = function("g", ON_X, {"y": "c:output:0"}, nested(call("c", "f", ON_X)) + marked("_noinline"))
    written = rewrite(graph + whole + call("y", "g", {"a": FLOAT}), fetching("y:0"), "inline")
    assert "inlined 0 calls, and left 3" in written.summary
