"""Inputs that show how `tf-stack-ops-decomposition` scales."""

from __future__ import annotations

_STACK = "tensor<!tf_type.resource>"
_PARAMETERS = f"%c: tensor<i1>, %s: {_STACK}, %x: tensor<f32>"


def branch_tree(depth: int) -> str:
    """Each level is a `tf.If` whose two branches are the next level, so 2**depth paths carry a stack to one push."""
    main = f"""func.func @main(%c: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {{
  %size = "tf.Const"() {{value = dense<1> : tensor<i32>}} : () -> tensor<i32>
  %s = "tf.StackV2"(%size) {{elem_type = f32}} : (tensor<i32>) -> {_STACK}
  {_branch(1, depth)}
  %top = "tf.StackPopV2"(%s) : ({_STACK}) -> tensor<f32>
  return %top : tensor<f32>
}}
"""
    levels = (
        f"func.func private @level{level}({_PARAMETERS}) {{\n  {_branch(level + 1, depth)}\n  return\n}}\n"
        for level in range(1, depth + 1)
    )
    return main + "".join(levels)


def _branch(level: int, depth: int) -> str:
    """The op that goes on to `level`, or the push below the last one."""
    if level > depth:
        return f'%pushed = "tf.StackPushV2"(%s, %x) : ({_STACK}, tensor<f32>) -> tensor<f32>'
    attributes = f"then_branch = @level{level}, else_branch = @level{level}, is_stateless = false"
    return f'"tf.If"(%c, %c, %s, %x) {{{attributes}}} : (tensor<i1>, tensor<i1>, {_STACK}, tensor<f32>) -> ()'
