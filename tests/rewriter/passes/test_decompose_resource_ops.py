"""The values are held against TensorFlow's kernels in reference_tests/decomposed_kernels.py."""

import re

import pytest
from support import functions, model, variable

from tfacts.ops import lookup
from tfacts.ops.table import read_lines

DECOMPOSE = "tf-decompose-resource-ops"
BARE = "tensor<*x!tf_type.resource>"
ROWS = "tensor<!tf_type.resource<tensor<4xi32>>>"
OPTIMIZERS = [line.split("\t")[0] for line in read_lines("signatures.tsv") if line.startswith("tf.ResourceApply")]


def decomposed(arguments, *lines, rest=""):
    return model("\n".join([f"func.func @main({arguments}) {{", *lines, "return }", rest])).rewrite(DECOMPOSE)


def test_an_update_is_a_read_a_sum_and_an_assign_in_the_same_place():
    update = '"tf.AssignAddVariableOp"(%v, %x) {device = "/CPU:1", _mlir_name = "add"} : (!h, !f) -> ()'
    rewritten = decomposed("%v: !h, %x: !f", update, '"tf.DisableCopyOnRead"(%v) : (!h) -> ()')
    assert functions(rewritten)["main"] == ["tf.ReadVariableOp", "tf.AddV2", "tf.AssignVariableOp"]
    assert rewritten.to_mlir().count('device = "/CPU:1"') == 3
    assert "_mlir_name" not in rewritten.to_mlir()


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_each_optimizer_has_a_formula_that_needs_no_types(name):
    operands = [each.name for each in lookup(name).operands]
    slots = min(operands.index(each) for each in ("grad", "lr", "alpha", "beta1_power") if each in operands)
    types = [BARE] * slots + [
        "tensor<*xi64>" if each == "global_step" else "tensor<*xf16>" for each in operands[slots:]
    ]
    arguments = ", ".join(f"%{each}: {type}" for each, type in zip(operands, types, strict=True))
    rewritten = decomposed(arguments, f'"{name}"(%{", %".join(operands)}) : ({", ".join(types)}) -> ()')
    assert functions(rewritten)["main"].count("tf.AssignVariableOp") == slots
    assert set(re.findall(r"[<x]([fi]\d+)>", rewritten.to_mlir())) <= {"f16", "i1", "i64"}


def test_a_callee_learns_of_its_variable_from_its_caller():
    callee = f"""func.func private @ask(%v: {BARE}) {{
      %shape = "tf.VariableShape"(%v) : ({BARE}) -> tensor<?xi64>
      %has = "tf.VarIsInitializedOp"(%v) : ({BARE}) -> !b
      return
    }}"""
    rewritten = decomposed(f"%v: {ROWS}", f'"tf.LegacyCall"(%v) {{f = @ask}} : ({ROWS}) -> ()', rest=callee)
    assert functions(rewritten)["ask"] == ["tf.ReadVariableOp", "tf.Shape", "tf.Const"]
    assert "-> tensor<*xi32>" in rewritten.to_mlir()


@pytest.mark.parametrize(
    ("op", "reason"),
    [
        ('%r = "tf.VarIsInitializedOp"(%own) : (!h) -> !b', "entry point's argument"),
        (f'%r = "tf.VariableShape"(%bare) : ({BARE}) -> tensor<?xi32>', "type of its variable"),
        ('"tf.ResourceApplyAdagrad"(%own, %twin, %x, %x) : (!h, !h, !f, !f) -> ()', "may be one variable"),
        (f'"tf.AssignAddVariableOp"(%rows, %i) : ({ROWS}, !i) -> ()', "fails on the shapes"),
        (f'"tf.ResourceScatterDiv"(%rows, %i, %i) : ({ROWS}, !i, !i) -> ()', "integer divisors"),
        (f'"tf.ResourceScatterNdAdd"(%rows, %two, %two) : ({ROWS}, tensor<2xi32>, tensor<2xi32>) -> ()', "a vector"),
        (f'%r = "tf.ResourceGather"(%rows, %i) {{batch_dims = -1}} : ({ROWS}, !i) -> !i', "negative"),
        (f'"tf.RngSkip"(%bare, %i, %i) : ({BARE}, !i, !i) -> ()', "Philox"),
        (f'%r = "tf.ResourceCountUpTo"(%bare) {{limit = 3}} : ({BARE}) -> !i', "no plain ops"),
    ],
)
def test_an_op_that_is_left_has_a_reason(op, reason):
    arguments = f"%bare: {BARE}, %rows: {ROWS}, %x: !f, %i: !i, %two: tensor<2xi32>"
    rewritten = decomposed(arguments, variable("%own", "v"), variable("%twin", "v"), op)
    assert functions(rewritten)["main"][2:] == re.findall(r'"(tf\.\w+)"', op)
    (note,) = rewritten.diagnostics
    assert reason in note.message
