"""What constants rule out, for each call of a function by itself. TensorFlow 2.22's loader gave the verdicts on graphs."""

import pytest
from faulty_nodes import BOOL, FLOATS, answer, verdicts, with_attribute
from graphs import FLOAT, INT, RESOURCE, call, const, floats, function, handle, inner, node, reference, shape, signature
from served import ASSIGN_V, found, init
from support import constant, model, read, variable

UNSET, UNFED = "uninitialized-variable", "unfed-placeholder"
FLAGS = const("yes", "bool_val: true", "BOOL") + const("no", "bool_val: false", "BOOL")
READS = function(
    "reads", {"x": FLOAT, "h": RESOURCE}, {"y": "r:value:0"}, inner("r", "ReadVariableOp", "h", dtype=FLOAT)
)
READS += function("skips", {"x": FLOAT, "h": RESOURCE}, {"y": "x"}, "")
WITH_HANDLE = f"list {{ {FLOAT} {RESOURCE} }}"


def named(name):
    return f'func {{ name: "{name}" }}'


def choice(name, *inputs, then="reads", otherwise="skips", types=WITH_HANDLE, make=node):
    branches = {"then_branch": named(then), "else_branch": named(otherwise)}
    return make(name, "If", *inputs, Tcond=BOOL, Tin=types, Tout=FLOATS, **branches)


def case(name, *inputs, branches=("reads", "skips"), types=WITH_HANDLE):
    return node(name, "Case", *inputs, Tin=types, Tout=FLOATS, branches=f"list {{ {' '.join(map(named, branches))} }}")


FLAGGED = {"flag": BOOL, "x": FLOAT, "h": RESOURCE}
MAY_READ = READS + function("f", FLAGGED, {"y": "c:output:0"}, choice("c", *FLAGGED, make=inner))


@pytest.mark.parametrize(("first", "second", "expected"), [("yes", "no", []), ("no", "yes", [(UNSET, "error")])])
def test_each_call_has_its_own_flag(check, first, second, expected):
    graph = MAY_READ + FLAGS + handle("v") + ASSIGN_V + handle("unset") + floats("y", "AddV2", "a", "b")
    graph += call("a", "f", {first: BOOL, "x": FLOAT, "v": RESOURCE})
    graph += call("b", "f", {second: BOOL, "x": FLOAT, "unset": RESOURCE})
    assert [(each.rule, each.severity) for each in check(graph, init("set")).findings] == expected


NOISY = inner("size", "Shape", "x", T=FLOAT) + inner("noise", "RandomUniform", "size:output:0", dtype=FLOAT, T=INT)
NOISY += inner("pick", "SelectV2", "flag", "noise:output:0", "x", T=FLOAT)
LAYER = FLAGS + function("layer", {"flag": BOOL, "x": FLOAT}, {"y": "pick:output:0"}, NOISY)
LAYER += call("y", "layer", {"no": BOOL, "x": FLOAT}) + call("trained", "layer", {"yes": BOOL, "x": FLOAT})


@pytest.mark.parametrize("others", [0, 20], ids=["alone", "pooled"])
def test_only_the_signature_that_sets_the_flag_is_named(check, others):
    rest = "".join(signature(f"other{n}", {f"key{n}": "x:0"}, {"y": "y:0"}) for n in range(others))
    report = check(LAYER, rest + signature("noisy", {"x": "x:0"}, {"y": "trained:0"}))
    assert [(each.rule, each.entry_points) for each in report.findings] == [("random-output", ("noisy",))]


def test_noise_that_only_an_unused_call_adds_reaches_no_output(check):
    awaited = signature("awaits", {"x": "x:0"}, {"y": "z:0"})
    assert found(check(LAYER + floats("z", "Identity", "y", "^trained"), awaited)) == set()


@pytest.mark.parametrize(("index", "expected"), [(0, [(UNSET, "error")]), (1, []), (7, []), (-1, [])])
def test_a_case_on_a_constant(tmp_path, index, expected):
    graph = READS + handle("v") + const("i", f"int_val: {index}", "INT32") + case("c", "i", "x", "v")
    assert verdicts(tmp_path, graph + answer("c")) == expected


@pytest.mark.parametrize(("size", "expected"), [(3, [(UNSET, "error")]), (2, []), (-1, [(UNSET, "warning")])])
def test_a_condition_on_a_shape(check, size, expected):
    graph = READS + handle("v") + node("z", "Placeholder", dtype=FLOAT, shape=shape(size)) + floats("y", "Neg", "x")
    graph += floats("n", "Size", "z") + const("three", "int_val: 3", "INT32") + node("p", "Equal", "n", "three", T=INT)
    report = check(graph + choice("c", "p", "z", "v"), signature("sized", {"z": "z:0"}, {"c": "c:0"}))
    assert [(each.rule, each.severity) for each in report.findings] == expected


@pytest.mark.parametrize(("limit", "expected"), [(0, []), (2, [(UNSET, "error")])])
def test_a_loop_that_never_runs_reads_nothing(tmp_path, limit, expected):
    state = {"x": FLOAT, "h": RESOURCE}
    test = const("limit", f"float_val: {limit}") + floats("less", "Less", "x", "limit:output:0")
    graph = function("goes_on", state, {"y": "less:z:0"}, test.replace("node {", "node_def {"))
    graph = graph.replace(f'"y" {FLOAT}', f'"y" {BOOL}')
    body = function("body", state, {"y": "r:value:0", "same": "h"}, inner("r", "ReadVariableOp", "h", dtype=FLOAT))
    graph += body.replace(f'"same" {FLOAT}', f'"same" {RESOURCE}') + handle("v") + const("one")
    graph += node("loop", "While", "one", "v", T=WITH_HANDLE, cond=named("goes_on"), body=named("body"))
    assert verdicts(tmp_path, graph + answer("loop")) == expected


@pytest.mark.parametrize(("index", "expected"), [(0, ["random-output"]), (1, [])])
def test_nothing_in_an_untaken_region_runs(index, expected):
    text = f"""func.func private @noise(%s: tensor<0xi32>) -> !f {{
        %noise = "tf.RandomUniform"(%s) : (tensor<0xi32>) -> !f
        return %noise : !f }}
    func.func @main(%x: !f, %p: !b, %s: tensor<0xi32>) -> !f {{
        {constant("%i", index, "tensor<i32>")}
        %y = "tf.CaseRegion"(%i) ({{
            %z = "tf.IfRegion"(%p) ({{
                %n = func.call @noise(%s) : (tensor<0xi32>) -> !f
                "tf.Yield"(%n) : (!f) -> () }}, {{ "tf.Yield"(%x) : (!f) -> () }}) {{is_stateless = false}} : (!b) -> !f
            "tf.Yield"(%z) : (!f) -> () }}, {{ "tf.Yield"(%x) : (!f) -> () }}) {{is_stateless = false}} : (tensor<i32>) -> !f
        return %y : !f }}"""
    assert [each.rule for each in model(text).check("serving").findings] == expected


@pytest.mark.parametrize(("flag", "expected"), [("true", [UNSET]), ("false", [])])
def test_an_island_behind_a_switch_is_dead(flag, expected):
    text = f"""func.func @main(%x: !f) -> !f {{
        %y = tf_executor.graph {{
            %p, %c0 = tf_executor.island wraps "tf.Const"() {{value = dense<{flag}> : !b}} : () -> !b
            %h, %c1 = tf_executor.island wraps "tf.VarHandleOp"() {{container = "", shared_name = "v"}} : () -> !h
            %no, %yes, %c2 = tf_executor.Switch %h, %p : !h
            %v, %c3 = tf_executor.island wraps "tf.ReadVariableOp"(%yes) : (!h) -> !f
            %m, %which, %c4 = tf_executor.Merge %v, %x : !f
            tf_executor.fetch %m : !f }}
        return %y : !f }}"""
    assert [each.rule for each in model(text).check("serving").findings] == expected


TWO = {"x": FLOAT, "a": FLOAT}
PAIR = f"list {{ {FLOAT} {FLOAT} }}"
USERS = function("uses", TWO, {"y": "a"}, "") + function("ignores", TWO, {"y": "x"}, "") + FLAGS
LOWERED = "_lower_using_switch_merge"
SOURCES = {
    "placeholder": (node("a", "Placeholder", dtype=FLOAT), UNFED),
    "resource": (handle("v") + node("a", "ReadVariableOp", "v", dtype=FLOAT), UNSET),
    "reference": (reference("v") + floats("a", "Identity", "v"), UNSET),
}
SWITCHES = floats("s", "Switch", "a", "no") + floats("t", "Switch", "x", "no") + floats("n", "Neg", "s:1")


def passes_to_branch(flag, then="uses"):
    return choice("c", flag, *TWO, then=then, otherwise="ignores", types=PAIR)


USES = {
    "used": (call("c", "uses", TWO), "error"),
    "ignored": (call("c", "ignores", TWO), "warning"),
    "ignored by a direct call": (node("c", "ignores", *TWO), "warning"),
    "ignored under XLA": (with_attribute(call("c", "ignores", TWO), "_XlaMustCompile"), "error"),
    "ignored by both branches": (passes_to_branch("no", then="ignores"), "warning"),
    "untaken": (with_attribute(passes_to_branch("no"), LOWERED), "warning"),
    "taken": (with_attribute(passes_to_branch("yes"), LOWERED), "error"),
    "untaken and not lowered": (passes_to_branch("no"), "error"),
    "untaken by default": (
        node("p", "PlaceholderWithDefault", "no", dtype=BOOL, shape=shape())
        + with_attribute(passes_to_branch("p"), LOWERED),
        "error",
    ),
    "untaken case": (
        const("i", "int_val: 1", "INT32") + case("c", "i", *TWO, branches=("uses", "ignores"), types=PAIR),
        "warning",
    ),
    "behind a switch": (SWITCHES + floats("c", "Merge", "n", "t", N="i: 2"), "warning"),
    "awaited": (call("d", "ignores", TWO) + floats("c", "Identity", "d", "^a"), "error"),
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("use", USES)
def test_a_lacking_value_that_grappler_drops_is_no_error(tmp_path, source, use):
    (lacking, rule), (user, severity) = SOURCES[source], USES[use]
    assert verdicts(tmp_path, USERS + lacking + user + answer("c")) == [(rule, severity)]


@pytest.mark.parametrize(("has_effect", "severity"), [(False, "warning"), (True, "error")])
def test_a_call_whose_result_is_unused_needs_its_arguments_only_for_an_effect(tmp_path, has_effect, severity):
    callee = function("f", TWO, {"y": "x"}, inner("check", "CheckNumerics", "a", T=FLOAT, message='s: ""'))
    if has_effect:
        callee = callee.replace("output_arg", 'control_output: "check" output_arg')
        callee = callee.replace("ret {", 'control_ret { key: "check" value: "check" } ret {')
    else:
        callee = callee.replace('value: "x"', 'value: "check:output:0"')
    graph = callee + SOURCES["placeholder"][0] + call("c", "f", TWO) + answer("x", "^c")
    assert verdicts(tmp_path, graph) == [(UNFED, severity)]


def test_an_unused_read_in_a_body_that_is_no_graph_still_runs():
    text = f"func.func @main() {{ {variable('%h', 'v')}\n {read('%y', '%h')}\n return }}"
    assert [(each.rule, each.severity) for each in model(text).check("serving").findings] == [(UNSET, "error")]


def test_nan_that_only_a_call_in_a_branch_selects_is_no_error(tmp_path):
    weights = const("w", "float_val: [1, nan]", shape=[2]).replace("node {", "node_def {")
    pick = weights + inner("pick", "SelectV2", "flag", "w:output:0", "x", T=FLOAT)
    graph = FLAGS + function("f", {"flag": BOOL, "x": FLOAT}, {"y": "pick:output:0"}, pick)
    graph += node("p", "Cast", "x", SrcT=FLOAT, DstT=BOOL) + floats("s", "Switch", "x", "p")
    graph += call("a", "f", {"no": BOOL, "x": FLOAT}) + call("b", "f", {"yes": BOOL, "s:1": FLOAT})
    graph += floats("m", "Merge", "s", "b", N="i: 2") + floats("y", "AddV2", "a", "m")
    assert verdicts(tmp_path, graph) == [("nan-in-weights", "warning")]
