"""An input for the passes that simplify a signature, and for all of `--pipeline xla`."""

from __future__ import annotations

_VECTOR = "tensor<4xf32>"
_HANDLE = f"tensor<!tf_type.resource<{_VECTOR}>>"
_OPS_PER_LAYER = 14


def signature(size: int) -> str:
    """Each layer reads a variable, computes something unused, and has two branches: on a shape, and on an input."""
    count = max(size // _OPS_PER_LAYER, 1)
    return "".join(
        [
            f"func.func @main(%c: tensor<i1>, %y0: {_VECTOR}) -> {_VECTOR} {{\n",
            '  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>\n',
            *map(_layer, range(count)),
            f"  return %y{count} : {_VECTOR}\n}}\n",
            *(_function(f"own{n}") for n in range(count)),
            _function("shared"),
        ]
    )


def _layer(n: int) -> str:
    types = f"(tensor<i1>, {_VECTOR}) -> {_VECTOR}"
    return f"""  %h{n} = "tf.VarHandleOp"() {{shared_name = "v{n}"}} : () -> {_HANDLE}
  %w{n} = "tf.ReadVariableOp"(%h{n}) {{_output_shapes = [#tf_type.shape<4>]}} : ({_HANDLE}) -> {_VECTOR}
  %x{n} = "tf.Mul"(%y{n}, %w{n}) : ({_VECTOR}, {_VECTOR}) -> {_VECTOR}
  %unused{n} = "tf.Exp"(%x{n}) : ({_VECTOR}) -> {_VECTOR}
  %size{n} = "tf.Size"(%x{n}) : ({_VECTOR}) -> tensor<i32>
  %long{n} = "tf.Greater"(%size{n}, %two) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %z{n} = "tf.If"(%long{n}, %x{n}) {{then_branch = @own{n}, else_branch = @shared, is_stateless = true}} : {types}
  %y{n + 1} = "tf.If"(%c, %z{n}) {{then_branch = @shared, else_branch = @shared, is_stateless = true}} : {types}
"""


def _function(name: str) -> str:
    return f"""func.func private @{name}(%x: {_VECTOR}) -> {_VECTOR} {{
  %a = "tf.Neg"(%x) : ({_VECTOR}) -> {_VECTOR}
  %b = "tf.Tanh"(%a) : ({_VECTOR}) -> {_VECTOR}
  %c = "tf.Sin"(%b) : ({_VECTOR}) -> {_VECTOR}
  %d = "tf.Abs"(%c) : ({_VECTOR}) -> {_VECTOR}
  return %d : {_VECTOR}
}}
"""
