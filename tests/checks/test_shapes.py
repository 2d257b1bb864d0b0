"""Shapes that conflict, and signatures that promise other shapes than their graphs have."""

import re

import pytest
from checkpoints import Tensor, checkpoint
from graphs import FLOAT, INT, RESOURCE, call, const, floats, function, handle, inner, node, shaped, signature
from restored_models import SAVER, reference, resource, restore, restore_all
from served import BOOL, init
from shaped_graphs import gather, integers, loud_findings, reshape, serving, summary, weights

import tfacts

BAD = weights("w", 3, 2) + floats("bad", "MatMul", "x", "w")
ALWAYS, IF_RUN = ("error", "shape-conflict", "always"), ("warning", "shape-conflict", "if-run")
BATCH, DIMENSION = ("warning", "fixed-input-size", "batch"), ("warning", "fixed-input-size", "dimension")
FLAG = floats("less", "Less", "x", "x") + integers("all", 0, 1) + node("flag", "Any", "less", "all", Tidx=INT)
TRUE, FALSE = (const("flag", f"bool_val: {truth}", "BOOL") for truth in ("true", "false"))
PAIR = {"a": FLOAT, "b": FLOAT}
PRODUCT = function("product", PAIR, {"c": "times:product:0"}, inner("times", "MatMul", "a", "b", T=FLOAT))
FIRST = function("first", PAIR, {"c": "same:output:0"}, inner("same", "Identity", "a", T=FLOAT))
Y = floats("y", "Neg", "bad")
MEASURED = floats("copy", "Identity", "w/read", **shaped(4, 2)) + floats("sizes", "Shape", "copy")


@pytest.fixture
def check(tmp_path):
    return lambda graph, rest=None, files=None, **options: loud_findings(
        tmp_path, graph, rest or serving(), files, **options
    )


def either(then, *operands):
    types = {"Tcond": BOOL, "Tin": f"list {{ {FLOAT} {FLOAT} }}", "Tout": f"list {{ {FLOAT} }}"}
    branches = {"then_branch": f'func {{ name: "{then}" }}', "else_branch": 'func { name: "first" }'}
    return FIRST + node("y", "If", "flag", *operands, **types, **branches)


def v1_branch(graph):
    """The graph makes `taken` from `switch:1`."""
    return floats("switch", "Switch", "x", "flag") + graph + floats("y", "Merge", "switch", "taken", N="i: 2")


def test_a_conflict_names_the_op_and_the_shapes(check):
    (finding,) = check(BAD + Y)
    assert summary([finding]) == [(*ALWAYS, "bad")]
    assert all(part in finding.message for part in ("MatMul", "[x[0], 4]", "[3, 2]"))
    assert check(BAD + Y, serving(x=(-1, 3))) == check(BAD + Y, serving(x=None)) == []


def test_a_conflict_that_follows_from_a_given_shape(check):
    (finding,) = check(reshape("y", "x", 1, 4), shapes={"x": [2, 4]})
    assert (finding.severity, finding.cause) == ("error", "given-shape")
    assert "[2, 4]" in finding.message
    assert check(reshape("y", "x", 1, 4), shapes={"x": [1, 4]}) == []


def test_only_a_signature_that_runs_the_op_fails(check):
    (finding,) = check(BAD + floats("y", "Neg", "x"), serving() + serving(name="other", fetch="bad"))
    assert finding.entry_points == ("other",)


def test_many_signatures(check):
    others = "".join(serving(name=f"s{number}", fetch="fine") for number in range(20))
    (finding,) = check(BAD + Y + floats("fine", "Neg", "x"), serving() + others)
    assert (finding.severity, finding.entry_points) == ("error", ("serving_default",))


def test_the_path_goes_through_the_call_whose_shapes_conflict(check):
    graph = PRODUCT + weights("fits", 4, 4) + weights("w", 3, 2)
    graph += call("early", "product", {"x": FLOAT, "fits": FLOAT}) + call("y", "product", {"early": FLOAT, "w": FLOAT})
    (finding,) = check(graph)
    assert finding.severity == "error"
    assert "'y' calls @product" in finding.path[1].text


@pytest.mark.parametrize(("flag", "verdict"), [(FLAG, IF_RUN), (TRUE, ALWAYS), (FALSE, None)])
def test_a_branch(check, flag, verdict):
    graph = flag + weights("w", 3, 2)
    assert summary(check(graph + PRODUCT + either("product", "x", "w"))) == ([(*verdict, "times")] if verdict else [])
    v1 = v1_branch(floats("taken", "MatMul", "switch:1", "w"))
    assert summary(check(graph + v1)) == ([(*verdict, "taken")] if verdict else [])


LOOP = """
func.func @main(%x: tensor<2xf32>, %go: tensor<i1>) -> tensor<*xf32> {
  %yes = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  %r:2 = "tf.While"(START, %x) {cond = @test, body = @step, is_stateless = true}
    : (tensor<i1>, tensor<2xf32>) -> (tensor<i1>, tensor<*xf32>)
  func.return %r#1 : tensor<*xf32>
}
func.func private @test(%go: tensor<i1>, %x: tensor<*xf32>) -> tensor<i1> {
  func.return %go : tensor<i1>
}
func.func private @step(%go: tensor<i1>, %x: tensor<*xf32>) -> (tensor<i1>, tensor<*xf32>) {
  %w = "tf.Const"() {value = dense<2.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %y = "tf.AddV2"(%x, %w) : (tensor<*xf32>, tensor<3xf32>) -> tensor<*xf32>
  %stop = "tf.LogicalNot"(%go) : (tensor<i1>) -> tensor<i1>
  func.return %stop, %y : tensor<i1>, tensor<*xf32>
}
"""


@pytest.mark.parametrize(("start", "verdict"), [("%yes", ALWAYS), ("%go", IF_RUN)])
def test_a_loop_is_an_error_only_if_it_is_sure_to_run(tmp_path, start, verdict):
    (tmp_path / "loop.mlir").write_text(LOOP.replace("START", start))
    findings = tfacts.load(tmp_path / "loop.mlir").check(targets=["serving"]).findings
    assert [each[:3] for each in summary(findings)] == [verdict]


@pytest.mark.parametrize(
    "graph",
    [
        BAD + floats("y", "Neg", "x", "^bad"),
        BAD + floats("y", "ZerosLike", "bad"),
        BAD + const("zero", "float_val: 0") + floats("y", "Mul", "bad", "zero"),
        BAD + node("y", "IdentityN", "x", "bad", T=f"list {{ {FLOAT} {FLOAT} }}"),
        BAD + FIRST + call("y", "first", {"x": FLOAT, "bad": FLOAT}),
        weights("w", 4) + reshape("bad", "w", 3) + reshape("again", "bad", -1) + floats("y", "Neg", "again"),
        weights("w", 4)
        + floats("open", "Neg", "w", **shaped(-1))
        + integers("three", 3)
        + floats("bad", "Reshape", "open", "three", Tshape=INT, **shaped(3))
        + Y,
        const("zeros", "float_val: 0", shape=[3]) + floats("bad", "BiasAdd", "x", "zeros") + Y,
        weights("w", 4, 2)
        + weights("b", 1, 2)
        + floats("m", "MatMul", "x", "w")
        + floats("bad", "BiasAdd", "m", "b")
        + Y,
        const("twos", "float_val: 2", shape=[3]) + floats("bad", "Pow", "x", "twos") + Y,
        integers("ones", 1, 1, 1) + floats("bad", "Tile", "x", "ones", Tmultiples=INT) + Y,
    ],
)
def test_what_grappler_may_remove_is_a_warning(check, graph):
    assert summary(check(graph)) == [(*IF_RUN, "bad")]


def test_grappler_keeps_a_sum_with_zeros_of_another_shape(check):
    graph = const("zeros", "float_val: 0", shape=[3]) + floats("bad", "AddV2", "x", "zeros")
    assert summary(check(graph + Y)) == [(*ALWAYS, "bad")]


def test_a_conflict_at_load(check):
    graph = weights("w", 3) + reshape("bad", "w", 2) + handle("v", 2) + floats("y", "Neg", "x")
    graph += node("set", "AssignVariableOp", "v", "bad", dtype=FLOAT)
    assert summary(check(graph, serving() + init("set"))) == [("error", "shape-conflict", "at-load", "bad")]


@pytest.mark.parametrize("count", [2, 200])
def test_a_constant_index(check, count):
    def graph(last):
        return weights("w", 3, 2) + integers("rows", *[0] * count, last) + gather("y", "w", "rows")

    assert summary(check(graph(3))) == summary(check(graph(-1))) == [(*ALWAYS, "y")]
    assert check(graph(2)) == []


def test_xla_clamps_a_constant_index(check):
    body = inner("rows", "GatherV2", "a", "index", "axis", Tparams=FLOAT, Tindices=INT, Taxis=INT)
    graph = function("pick", {"a": FLOAT, "index": INT, "axis": INT}, {"c": "rows:output:0"}, body)
    graph += integers("far", 9) + integers("one", 1, shape=())
    plain = call("y", "pick", {"x": FLOAT, "far": INT, "one": INT})
    compiled = plain.replace("attr {", 'attr { key: "_XlaMustCompile" value { b: true } } attr {', 1)
    assert summary(check(graph + plain)) == [(*ALWAYS, "rows")]
    assert {each.severity for each in check(graph + compiled)} == {"warning"}


def test_a_graph_that_takes_one_size(check):
    (finding,) = check(reshape("y", "x", 1, 4))
    assert (summary([finding]), finding.message[-9:]) == ([(*BATCH, "y")], "x[0] is 1")
    assert check(reshape("y", "x", 1, 4), serving(x=(1, 4))) == check(reshape("y", "x", -1, 4)) == []
    assert summary(check(BAD + Y, serving(x=(-1, -1)))) == [(*DIMENSION, "bad")]


def test_a_size_is_reported_though_grappler_may_move_the_fault(check):
    graph = reshape("row", "x", 1, 4) + reshape("square", "row", 2, 2) + floats("y", "Neg", "square")
    assert summary(check(graph)) == [(*BATCH, "row")]


def test_a_size_that_only_a_branch_needs_is_not_reported(check):
    assert check(FLAG + v1_branch(reshape("taken", "switch:1", 1, 4))) == []


def test_the_narrowest_demand_is_reported(check):
    graph = weights("w", 2, 4) + floats("wide", "AddV2", "x", "w") + reshape("row", "x", 1, 4)
    assert summary(check(graph + floats("y", "AddV2", "wide", "row"))) == [(*BATCH, "row")]


def test_demands_that_no_size_meets(check):
    graph = reshape("one", "x", 1, 4) + reshape("two", "x", 2, 4) + floats("y", "AddV2", "one", "two")
    (finding,) = check(graph)
    assert summary([finding]) == [("error", "shape-conflict", "no-size", "one", "two")]
    apart = serving(fetch="one") + serving(name="other", fetch="two")
    assert summary(check(graph, apart)) == [(*BATCH, "one"), (*BATCH, "two")]
    many = "".join(serving(name=f"s{number}", fetch="one") for number in range(20))
    assert {each.severity for each in check(graph, apart + many)} == {"warning"}


@pytest.mark.parametrize(
    ("declared", "cause"),
    [((-1, 3), "differs"), ((-1,), "differs"), ((1, 4), "varies"), ((-1, 4), None), ((-1, -1), None), (None, None)],
)
def test_a_declared_output(check, declared, cause):
    expected = [("warning", "output-shape-mismatch", cause, "y")] if cause else []
    assert summary(check(floats("y", "Neg", "x"), serving(y=declared))) == expected


def test_an_output_of_the_one_size_that_works_is_declared_rightly(check):
    graph = reshape("row", "x", 1, 4) + floats("y", "AddV2", "x", "row")
    assert summary(check(graph, serving(y=(1, 4)))) == [(*BATCH, "row")]


@pytest.mark.parametrize(
    ("graph", "fault"),
    [
        (reshape("y", "number", -1, 1), None),
        (reshape("y", "number", -1, 1, 1), "[inputs[0], 1, 1], not [batch] or [batch, 1]"),
        (weights("y", 3), "[3], whatever the number of examples"),
    ],
)
def test_regress_is_judged_by_the_real_shape(check, graph, fault):
    tensors = {"inputs": ("x:0", "STRING", [-1])}, {"outputs": ("y:0", "FLOAT", [-1, 1])}
    regress = signature("serving_default", *tensors, 'method_name: "tensorflow/serving/regress"')
    findings = check(node("number", "StringToNumber", "x", out_type=FLOAT) + graph, regress, dtype="STRING")
    assert [(each.rule, each.message.partition("has the shape ")[2]) for each in findings] == (
        [("classify-regress-mismatch", fault)] if fault else []
    )


def restored(check, graph, *stored, variable=None, y=None):
    variable = const("path", 'string_val: "model"', "STRING") + restore("key") + (variable or resource("w", 4, 2))
    files = checkpoint({"key": Tensor([1.0] * stored[0] * stored[1], stored)})
    return check(variable + restore_all("w/set") + graph, serving(y=y) + SAVER, files)


def test_a_restored_shape_that_cannot_work_blames_the_checkpoint(check):
    body = inner("read", "ReadVariableOp", "h", dtype=FLOAT) + inner("times", "MatMul", "a", "read:value:0", T=FLOAT)
    graph = function("layer", {"a": FLOAT, "h": RESOURCE}, {"c": "times:product:0"}, body)
    graph += call("y", "layer", {"x": FLOAT, "w": RESOURCE})
    (finding,) = restored(check, graph, 3, 2)
    assert summary([finding]) == [("error", "checkpoint-mismatch", "unusable", "key")]
    assert re.search(r"'w' gets \[3, 2\] and not \[4, 2\].* MatMul", finding.message)
    assert restored(check, graph, 4, 2) == []


@pytest.mark.parametrize(
    ("graph", "stored"),
    [
        (floats("y", "MatMul", "x", "w/read"), (4, 3)),
        (FLAG + v1_branch(floats("taken", "MatMul", "switch:1", "w/read")), (3, 2)),
        (MEASURED + weights("eight", 8) + floats("y", "Reshape", "eight", "sizes", Tshape=INT), (3, 2)),
        (reshape("same", "w/read", 4, 2) + floats("y", "MatMul", "x", "same"), (4, 3)),
    ],
)
def test_a_restored_shape_that_may_work_is_one_warning(check, graph, stored):
    findings = restored(check, graph, *stored, y=(-1, 2))
    assert summary(findings) == [("warning", "checkpoint-mismatch", "reshaped", "key")]


def rearranged(recorded, *sizes):
    """The rows of `w` that two ids pick, in a Reshape. The exporter did not know how many rows those are."""
    picked = node("picked", "Gather", "w/read", "ids", Tparams=FLOAT, Tindices=INT, **shaped(-1, 2))
    moved = floats("y", "Reshape", "picked", "sizes", Tshape=INT, **shaped(*recorded))
    return integers("ids", 0, 1) + picked + integers("sizes", *sizes) + moved


@pytest.mark.parametrize(
    ("graph", "severity"),
    [(rearranged([-1], 4), "error"), (rearranged([-1, 4], 1, 4), "error"), (rearranged([-1, 2], 2, 2), "warning")],
)
def test_grappler_drops_only_a_reshape_that_was_recorded_to_change_nothing(check, graph, severity):
    assert [(each.severity, each.rule) for each in restored(check, graph, 4, 3)] == [(severity, "checkpoint-mismatch")]


def assertion(source, rank):
    graph = floats("rank", "Rank", source) + integers("wanted", rank, shape=())
    graph += node("holds", "Equal", "rank", "wanted", T=INT)
    return graph + node("assert", "Assert", "holds", "rank", T=f"list {{ {INT} }}")


def test_an_assertion_that_never_holds_is_the_only_finding(check):
    answer = floats("y", "Neg", "x", "^assert")
    assert summary(check(assertion("x", 0) + answer, serving(y=[4]))) == [(*ALWAYS, "assert")]
    assert check(assertion("x", 2) + answer) == check(assertion("x", 0) + answer, serving(x=None)) == []


def test_an_assertion_in_a_branch_is_meant_to_fail(check):
    assert check(FLAG + v1_branch(assertion("switch:1", 0) + floats("taken", "Neg", "switch:1", "^assert"))) == []


def test_grappler_may_settle_an_assertion_by_the_declared_shape(check):
    graph = floats("size", "Size", "w/read") + integers("wanted", 8, shape=())
    graph += node("holds", "Equal", "size", "wanted", T=INT) + node(
        "assert", "Assert", "holds", "x", T=f"list {{ {FLOAT} }}"
    )
    findings = restored(check, graph + floats("y", "Neg", "x", "^assert"), 4, 3)
    assert summary(findings) == [("warning", "checkpoint-mismatch", "reshaped", "key")]


def test_only_a_lowered_branch_needs_a_scalar_condition(check):
    choice, rows = either("first", "x", "x"), floats("flag", "Less", "x", "x")
    lowered = choice.replace('op: "If"', 'op: "If" attr { key: "_lower_using_switch_merge" value { b: true } }')
    assert summary(check(rows + lowered)) == [(*ALWAYS, "y")]
    assert check(rows + choice) == check(FLAG + lowered) == []


def test_a_restore_that_fails_is_reported_once(check):
    findings = restored(check, floats("y", "MatMul", "x", "w/read"), 3, 2, variable=reference("w", 4, 2))
    assert summary(findings) == [("error", "checkpoint-mismatch", "shape", "key")]
