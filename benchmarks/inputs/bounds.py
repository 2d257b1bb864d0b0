"""Layers for the passes that bound containers, decompose updates and drop `shape_invariant`."""

from __future__ import annotations

from inputs.layers import FLOAT, HANDLE, UNARY

_INT, _BOOL, _LIST = "tensor<i32>", "tensor<i1>", "tensor<!tf_type.variant>"


def updates(n: int, previous: int | None) -> str:
    """An optimizer's step, a scatter, a sum and a gather."""
    given = "%x" if previous is None else f"%y{previous}"
    return f"""\
  %v{n} = "tf.VarHandleOp"() {{container = "", shared_name = "weight{n}"}} : () -> {HANDLE}
  %m{n} = "tf.VarHandleOp"() {{container = "", shared_name = "slot{n}"}} : () -> {HANDLE}
  %r{n} = "tf.Const"() {{value = dense<0.5> : tensor<f32>}} : () -> tensor<f32>
  %i{n} = "tf.Const"() {{value = dense<[3, 1, 1, 0]> : tensor<4xi32>}} : () -> tensor<4xi32>
  "tf.ResourceApplyAdagrad"(%v{n}, %m{n}, %r{n}, {given}) : ({HANDLE}, {HANDLE}, tensor<f32>, {FLOAT}) -> ()
  "tf.ResourceScatterAdd"(%v{n}, %i{n}, {given}) : ({HANDLE}, tensor<4xi32>, {FLOAT}) -> ()
  "tf.AssignAddVariableOp"(%m{n}, {given}) : ({HANDLE}, {FLOAT}) -> ()
  %g{n} = "tf.ResourceGather"(%v{n}, %i{n}) : ({HANDLE}, tensor<4xi32>) -> {FLOAT}
  %t{n} = "tf.Tanh"(%g{n}) : {UNARY}
  %y{n} = "tf.Relu"(%t{n}) : {UNARY}
"""


def loops(n: int, previous: int | None) -> str:
    """A loop that pushes on a list with no limit, and counts up to where the loop before it stopped."""
    given, limit = ("%x", f"%two{n}") if previous is None else (f"%y{previous}", f"%w{previous}#0")
    label, state = f"^entry(%i{n}: {_INT}, %l{n}: {_LIST}):", f"({_INT}, {_LIST})"
    constants = (
        f'  %{name}{n} = "tf.Const"() {{value = dense<{value}> : {_INT}}} : () -> {_INT}\n'
        for name, value in (("none", -1), ("zero", 0), ("two", 2))
    )
    return f"""{"".join(constants)}\
  %e{n} = "tf.EmptyTensorList"(%none{n}, %none{n}) : ({_INT}, {_INT}) -> {_LIST}
  %w{n}:2 = "tf.WhileRegion"(%zero{n}, %e{n}) ({{ {label}
    %t{n} = "tf.Less"(%i{n}, {limit}) : ({_INT}, {_INT}) -> {_BOOL}
    "tf.Yield"(%t{n}) : ({_BOOL}) -> ()
  }}, {{ {label}
    %j{n} = "tf.Sub"(%i{n}, %none{n}) : ({_INT}, {_INT}) -> {_INT}
    %p{n} = "tf.TensorListPushBack"(%l{n}, {given}) : ({_LIST}, {FLOAT}) -> {_LIST}
    "tf.Yield"(%j{n}, %p{n}) : {state} -> ()
  }}) {{is_stateless = true, shape_invariant}} : {state} -> {state}
  %s{n} = "tf.TensorListStack"(%w{n}#1, %none{n}) : ({_LIST}, {_INT}) -> tensor<?x4xf32>
  %y{n} = "tf.Sum"(%s{n}, %zero{n}) : (tensor<?x4xf32>, {_INT}) -> {FLOAT}
"""
