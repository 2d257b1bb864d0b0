"""The public relations of shapes, constants, sizes and signatures."""

import re
from pathlib import Path

import graphs
import pytest
from support import ALIASES, constant, model, rows

import tfacts

LARGEST = 2**31 - 1
STRINGS = "tensor<3x!tf_type.string>"


def unused(value, type):
    return f"func.func private @unused() {{\n{constant('%0', value, type)}\nreturn\n}}"


@pytest.mark.parametrize(
    ("value", "type", "size"),
    [
        ("1.0", "tensor<2x3xf32>", 24),
        ("true", "tensor<5xi1>", 5),
        ("(1.0, 2.0)", "tensor<2xcomplex<f64>>", 32),
        ("1.0", "tensor<3xbf16>", 6),
        ("", "tensor<0x7xi64>", 0),
        ('["a", "\\C3\\A9", ""]', STRINGS, 3),
        ('"abcd"', STRINGS, 12),
    ],
)
def test_a_constant_has_a_size_even_if_nothing_runs_it(value, type, size):
    assert rows(unused(value, type), "constant_bytes") == {("tf.Const", size)}
    assert rows(unused(value, type), "value_bytes") == {("tf.Const", size)}


@pytest.mark.parametrize(("sizes", "kilobytes"), [("750000001", 3_000_001), ("4000000000x4000000000", LARGEST)])
def test_a_huge_tensor_has_the_largest_size(sizes, kilobytes):
    text = unused("0.0", f"tensor<{sizes}xf32>")
    goal = "constant_bytes(_op, stored), result(_op, _, _v), value_bytes(_v, bytes), value_kilobytes(_v, kilobytes)"
    assert rows(text, goal) == {(LARGEST, LARGEST, kilobytes)}


@pytest.mark.parametrize(
    ("values", "count", "size"),
    [
        (" ".join(f'string_val: "{index:04}"' for index in range(500)), 500, 2000),
        ('string_val: "a" string_val: "bc"', 1000, 1999),
        ('string_val: "0xAB"', 2, 8),
    ],
)
def test_the_strings_of_a_model_have_the_size_that_they_have_as_mlir(tmp_path, values, count, size):
    graph = graphs.X + graphs.const("words", values, "STRING", (count,))
    saved = tfacts.load(graphs.save(tmp_path, graphs.meta_graph(graph, graphs.fetching("x:0"))))
    for each in (saved, tfacts.parse(saved.to_mlir())):
        assert each.query("constant_bytes(_, size)").rows == [(size,)]


FUNCTION = """
func.func @serve(%x: tensor<?x3xf32> {tfg.name = "x"}, %h: !h, %n: tensor<2x2xi64>)
    -> (tensor<*xf32> {tfg.name = "y"}, tensor<*xi64>) {
  %0 = "tf.Identity"(%x) : (tensor<?x3xf32>) -> tensor<*xf32>
  %1 = "tf.Identity"(%n) : (tensor<2x2xi64>) -> tensor<*xi64>
  return %0, %1 : tensor<*xf32>, tensor<*xi64>
}
func.func private @helper(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }
"""


def test_a_public_function_declares_a_signature():
    assert rows(FUNCTION, "signature_tensor") == {
        ("@serve", "input", "x", "arg0", "float32", "[?, 3]"),
        ("@serve", "input", "arg2", "arg2", "int64", "[2, 2]"),
        ("@serve", "output", "y", "result0", "float32", "unknown"),
        ("@serve", "output", "result1", "result1", "int64", "unknown"),
    }
    assert rows(FUNCTION, "signature_input(_, key, _v), value_dtype(_v, dtype)") == {
        ("x", "float32"),
        ("arg2", "int64"),
    }


def test_the_outputs_of_a_function_have_inferred_shapes():
    output = "signature_output(_, key, _v)"
    assert rows(FUNCTION, f"{output}, value_shape(_v, shape)") == {("y", "[x[0], 3]"), ("result1", "[2, 2]")}
    assert rows(FUNCTION, f"{output}, value_dynamic_dim(_v, axis, size)") == {("y", 0, "x[0]")}
    assert rows(FUNCTION, f"{output}, value_bytes(_v, bytes)") == {("result1", 32)}


def test_an_imported_graph_has_the_keys_of_its_nodes():
    text = """func.func @main(%a: !f, %b: !f) -> !f attributes {tf.entry_function = {inputs = "a:0,a:0", outputs = "y"}} {
      return %a : !f
    }"""
    assert rows(text, "signature_position(_, _, key, position)") == {("a:0", 0), ("arg1", 1), ("y", 0)}
    assert model(text).query('signature_output(_, "y", v), signature_input(_, "a:0", v)').rows


def test_computed_constants_are_spelled_by_their_type():
    text = """func.func @f(%x: tensor<?x3xf32>) {
      %shape = "tf.Shape"(%x) : (tensor<?x3xf32>) -> tensor<*xi32>
      %rank = "tf.Rank"(%x) : (tensor<?x3xf32>) -> tensor<*xi32>
      %0 = "tf.Const"() {value = dense<[[0.1], [2.0]]> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
      %1 = "tf.Const"() {value = dense<true> : tensor<99xi1>} : () -> tensor<99xi1>
      %2 = "tf.Const"() {value = dense<"a"> : tensor<!tf_type.string>} : () -> tensor<!tf_type.string>
      return
    }"""
    assert rows(text, "constant_value") == {("tf.Rank", "2"), ("tf.Const", "[[0.1], [2.0]]"), ("tf.Const", "a")}
    assert rows(text, "constant_integer") == {("tf.Shape", 1, 3), ("tf.Rank", 0, 2)}
    assert rows(text, "constant_splat") == {("tf.Rank", "2"), ("tf.Const", "true"), ("tf.Const", "a")}


def test_why_shows_the_shape_where_a_dimension_is_not_fixed():
    told = str(tfacts.load("examples/ranker.mlir").explain('value_dim("28", 0, _)'))
    assert told.startswith("Dimension 0 of MatMul is not known to be fixed")
    assert "MatMul has the shape [features[0], 1]" in told


def test_the_rules_of_the_docs_find_large_constants_and_fixed_outputs(tmp_path):
    (rules,) = re.findall("```prolog\n(.*?)```", Path("docs/queries.md").read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "rules.dl").write_text(rules)
    constants = [unused("0.0", f"tensor<{size}xf32>").replace("unused", f"f{size}") for size in (2_500_000, 10**9)]
    report = tfacts.parse(ALIASES + FUNCTION + "\n".join(constants), rules=[tmp_path / "rules.dl"]).check()
    found = [(each.rule, each.message) for each in report.findings if each.rule in ("large-constant", "fixed-output")]
    assert sorted(found) == [
        ("fixed-output", "'result1' has no dynamic first dimension"),
        ("large-constant", "A constant takes more than 10 MB"),
    ]
