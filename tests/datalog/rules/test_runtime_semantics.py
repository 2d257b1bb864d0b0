"""What TensorFlow's runtime runs, and how it names resources. Each expectation was seen in a run of TensorFlow 2.22."""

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
    meta_graph,
    node,
    save,
)
from support import HOIST, functions, model

import tfacts

ARGUMENTS = {"x": FLOAT, "h": RESOURCE}
TYPES = {"Tin": f"list {{ {FLOAT} {RESOURCE} }}", "Tout": f"list {{ {FLOAT} }}"}
BUMP = function("bump", ARGUMENTS, {"y": "x"}, inner("add", "AssignAddVariableOp", "h", "x", dtype=FLOAT))
BASE = X + handle("count") + BUMP
BRANCHES = {"then_branch": 'func { name: "bump" }', "else_branch": 'func { name: "bump" }', "Tcond": FLOAT, **TYPES}
LOWERED = {"_lower_using_switch_merge": "b: true", **BRANCHES}
BY_NAME = node("y", "bump", "x", "count")
PARTITIONED = node("z", "StatefulPartitionedCall", "x", "count", f='func { name: "bump" }', **TYPES)


def load(tmp_path, graph, *fetched):
    return tfacts.load(save(tmp_path / "model", meta_graph(graph, fetching(*fetched))))


def names(loaded, relation):
    return {row[0] for row in loaded.query(relation).rows}


@pytest.mark.parametrize(
    ("call", "runs"),
    [
        pytest.param(BY_NAME, True, id="the function's name as the op"),
        pytest.param(node("y", "If", "x", "x", "count", **BRANCHES), True, id="a branch"),
        pytest.param(node("y", "If", "x", "x", "count", **LOWERED), False, id="a lowered branch"),
        pytest.param(PARTITIONED.replace('"z"', '"y"'), False, id="a partitioned call"),
        pytest.param(
            function("outer", ARGUMENTS, {"y": "b:output:0"}, inner("b", "If", "x", "x", "h", **LOWERED))
            + node("y", "outer", "x", "count"),
            True,
            id="a branch in a function that is run whole",
        ),
    ],
)
def test_a_write_that_its_function_does_not_return(tmp_path, call, runs):
    loaded = load(tmp_path, BASE + call, "y:0")
    assert names(loaded, "read_only") == (set() if runs else {"count"})
    assert any(each.rule == "signature-writes-state" for each in loaded.check().findings) == runs
    assert ("AssignAddVariableOp" in loaded.rewrite(pipeline="serving").to_mlir()) == runs


def test_a_write_that_only_some_calls_run_is_refused(tmp_path):
    with pytest.raises(tfacts.RewriteRefused, match="runs in only some calls"):
        load(tmp_path, BASE + BY_NAME + PARTITIONED, "y:0", "z:0").rewrite(pipeline="serving")


def test_handles_without_a_name_are_one_variable(tmp_path):
    graph = X + "".join(node(name, "VarHandleOp", dtype=FLOAT, shape="shape {}") for name in "ab")
    graph += node("u", "AssignVariableOp", "a", "x", dtype=FLOAT) + floats("y", "Identity", "x", "^u")
    loaded = load(tmp_path, graph + node("z", "ReadVariableOp", "b", dtype=FLOAT), "y:0", "z:0")
    for each in (loaded, loaded.rewrite(pipeline="serving")):
        assert (names(each, "resource"), names(each, "read_only")) == ({"(unnamed)"}, set())


def test_a_table_and_a_variable_may_share_a_name(tmp_path):
    table = {"key_dtype": STRING, "value_dtype": FLOAT}
    graph = (
        X
        + handle("n")
        + node("t", "HashTableV2", shared_name='s: "n"', **table)
        + handle("m").replace('s: "m"', 's: "p"')
    )
    graph += node("p", "HashTableV2", **table) + node("u", "AssignVariableOp", "n", "x", dtype=FLOAT)
    loaded = load(tmp_path, graph + floats("y", "Identity", "x", "^u"), "y:0")
    assert names(loaded, "read_only") == {"n (table)", "p", "p@main"}


@pytest.mark.parametrize(
    ("op", "attributes", "is_random"),
    [
        ("FractionalMaxPool", {}, True),
        ("FractionalAvgPool", {"deterministic": "b: true"}, False),
        ("ThreadUnsafeUnigramCandidateSampler", {}, True),
    ],
)
def test_ops_that_are_random_without_saying_so(tmp_path, op, attributes, is_random):
    loaded = load(tmp_path, X + floats("y", op, "x", **attributes), "y:0")
    assert any(each.rule == "random-output" for each in loaded.check().findings) == is_random


def test_the_pipeline_reads_a_fetched_variable_after_its_update(tmp_path):
    graph = X + node("w", "VariableV2", dtype=FLOAT, shape="shape {}") + floats("a", "Identity", "w")
    graph += floats("u", "Assign", "w", "x", "^a") + floats("y", "Identity", "x", "^u")
    rewritten = load(tmp_path, graph, "a:0", "y:0").rewrite(pipeline="serving")
    ops = [op for op in functions(rewritten)["serving_default"] if "Variable" in op]
    assert ops[-2:] == ["tf.AssignVariableOp", "tf.ReadVariableOp"] and "validate_shape = true" in rewritten.to_mlir()


def test_the_pipeline_does_not_read_at_load_time_what_has_no_value(tmp_path):
    graph = X + handle("w") + node("y", "ReadVariableOp", "w", dtype=FLOAT) + const("i", "int_val: 0", "INT32")
    served = load(tmp_path, graph + node("z", "Neg", "i", T=INT), "y:0", "z:0").rewrite(pipeline="serving")
    assert functions(served)["serving_default"] == ["tf._TfrtGetResource", "tf.ReadVariableOp"]


def work(kind, operands, result):
    """A function that does some work on a constant vector, and multiplies its argument by that."""
    return model(f"""func.func @main(%x: !f) -> {result} {{
        %c = "tf.Const"() {{value = dense<2.0> : tensor<600xf32>}} : () -> tensor<600xf32>
        %s = "tf.{kind}"({", ".join(["%c"] * operands)}) : ({", ".join(["tensor<600xf32>"] * operands)}) -> {result}
        %y = "tf.Mul"(%s, %x) : ({result}, !f) -> {result}
        return %y : {result} }}""")


@pytest.mark.parametrize(
    ("kind", "operands", "result", "moves"),
    [
        ("Sqrt", 1, "tensor<600xf32>", True),
        ("Zeta", 2, "tensor<600xf32>", False),
        ("Diag", 1, "tensor<600x600xf32>", False),
    ],
)
def test_the_pipeline_hoists_nothing_that_can_fail_or_is_large(kind, operands, result, moves):
    given = work(kind, operands, result)
    assert (f"tf.{kind}" in functions(given.rewrite(pipeline="serving"))["_tfrt_resource_init"]) == moves
    assert f"tf.{kind}" in functions(given.rewrite(HOIST))["_tfrt_resource_init"]


@pytest.mark.parametrize("how", [{"pipeline": "serving"}, {}])
def test_the_target_of_an_in_place_op_is_made_on_each_request(how):
    given = model("""
        func.func private @bump(%t: tensor<3xf32>, %i: tensor<1xi32>, %v: tensor<1xf32>) -> tensor<3xf32> {
          %y = "tf.InplaceUpdate"(%t, %i, %v) : (tensor<3xf32>, tensor<1xi32>, tensor<1xf32>) -> tensor<3xf32>
          return %y : tensor<3xf32> }
        func.func @main(%i: tensor<1xi32>, %v: tensor<1xf32>) -> tensor<3xf32> {
          %c = "tf.Const"() {value = dense<1.0> : tensor<3xf32>} : () -> tensor<3xf32>
          %t = "tf.Exp"(%c) : (tensor<3xf32>) -> tensor<3xf32>
          %y = func.call @bump(%t, %i, %v) : (tensor<3xf32>, tensor<1xi32>, tensor<1xf32>) -> tensor<3xf32>
          return %y : tensor<3xf32> }""")
    assert "tf.Exp" in functions(given.rewrite(*(() if how else (HOIST,)), **how))["main"]


def test_a_file_that_is_no_asset_is_read_on_each_request():
    given = model("""func.func @main() -> tensor<!tf_type.string> {
        %p = "tf.Const"() {value = dense<"limit.txt"> : tensor<!tf_type.string>} : () -> tensor<!tf_type.string>
        %t = "tf.ReadFile"(%p) : (tensor<!tf_type.string>) -> tensor<!tf_type.string>
        return %t : tensor<!tf_type.string> }""")
    assert "tf.ReadFile" in functions(given.rewrite(HOIST))["main"]
