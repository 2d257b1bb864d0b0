"""Inputs that show how the decompositions of lists and arrays scale."""

from __future__ import annotations

from inputs.layers import FLOAT, UNARY

_INT = "tensor<i32>"
_SHAPE = "tensor<*xi32>"
_LIST = f"tensor<!tf_type.variant<{FLOAT}>>"
_ARRAY = "tensor<2x!tf_type.resource>"
_FLOW = "tensor<f32>"


def _start(n: int) -> str:
    return f"""\
  %n{n} = "tf.Const"() {{value = dense<8> : {_INT}}} : () -> {_INT}
  %i{n} = "tf.Const"() {{value = dense<1> : {_INT}}} : () -> {_INT}
"""


def _new_list(n: int, source: str) -> str:
    return f"""{_start(n)}\
  %s{n} = "tf.Shape"({source}) : ({FLOAT}) -> {_SHAPE}
  %l{n} = "tf.TensorListReserve"(%s{n}, %n{n}) : ({_SHAPE}, {_INT}) -> {_LIST}
"""


def _rest(n: int) -> str:
    return f"""\
  %q{n} = "tf.Square"(%o{n}) : {UNARY}
  %t{n} = "tf.Tanh"(%q{n}) : {UNARY}
  %a{n} = "tf.Neg"(%t{n}) : {UNARY}
  %y{n} = "tf.Relu"(%a{n}) : {UNARY}
"""


def lists(n: int, previous: int | None) -> str:
    """A list with a write and a read, among ordinary ops."""
    source = "%x" if previous is None else f"%y{previous}"
    return f"""{_new_list(n, source)}\
  %w{n} = "tf.TensorListSetItem"(%l{n}, %i{n}, {source}) : ({_LIST}, {_INT}, {FLOAT}) -> {_LIST}
  %o{n} = "tf.TensorListGetItem"(%w{n}, %i{n}, %s{n}) : ({_LIST}, {_INT}, {_SHAPE}) -> {FLOAT}
{_rest(n)}"""


def arrays(n: int, previous: int | None) -> str:
    """An array with a write, and a read of its gradient, among ordinary ops."""
    source = "%x" if previous is None else f"%y{previous}"
    return f"""{_start(n)}\
  %h{n}:2 = "tf.TensorArrayV3"(%n{n}) {{dtype = f32}} : ({_INT}) -> ({_ARRAY}, {_FLOW})
  %w{n} = "tf.TensorArrayWriteV3"(%h{n}#0, %i{n}, {source}, %h{n}#1) : ({_ARRAY}, {_INT}, {FLOAT}, {_FLOW}) -> {_FLOW}
  %g{n}:2 = "tf.TensorArrayGradV3"(%h{n}#0, %w{n}) {{source = "g"}} : ({_ARRAY}, {_FLOW}) -> ({_ARRAY}, {_FLOW})
  %o{n} = "tf.TensorArrayReadV3"(%g{n}#0, %i{n}, %g{n}#1) : ({_ARRAY}, {_INT}, {_FLOW}) -> {FLOAT}
{_rest(n)}"""
