"""Modules on which TensorFlow's resource-lifting cleanup takes more than linear time."""

_FLOAT = "tensor<f32>"
_HANDLE = "tensor<!tf_type.resource<tensor<f32>>>"


def many_ifs(count: int) -> str:
    """A cluster that threads one variable through `count` `tf.If` ops, each with two branches of its own."""
    ifs = "".join(
        f'    %v{n + 1} = "tf.If"(%c, %v{n}) {{then_branch = @bump{n}, else_branch = @skip{n}, is_stateless = false}}'
        f" : (tensor<i1>, {_HANDLE}) -> {_HANDLE}\n"
        for n in range(count)
    )
    branches = "".join(
        f"""func.func private @bump{n}(%v: {_HANDLE}) -> {_HANDLE} {{
  %one = "tf.Const"() {{value = dense<1.0> : {_FLOAT}}} : () -> {_FLOAT}
  "tf.AssignAddVariableOp"(%v, %one) : ({_HANDLE}, {_FLOAT}) -> ()
  return %v : {_HANDLE}
}}
func.func private @skip{n}(%v: {_HANDLE}) -> {_HANDLE} {{
  return %v : {_HANDLE}
}}
"""
        for n in range(count)
    )
    return f"""func.func @serve(%c: tensor<i1>, %v0: {_HANDLE}) -> {_FLOAT} {{
  %total = "tf_device.cluster"() ({{
{ifs}    %last = "tf.ReadVariableOp"(%v{count}) : ({_HANDLE}) -> {_FLOAT}
    tf_device.return %last : {_FLOAT}
  }}) : () -> {_FLOAT}
  return %total : {_FLOAT}
}}
{branches}"""


def call_tree(depth: int) -> str:
    """A cluster over `depth` levels of functions that each call the next twice: 2**depth paths to the leaf."""
    levels = "".join(
        f"""func.func private @level{n}(%x: {_FLOAT}) -> {_FLOAT} {{
  %left = func.call @level{n + 1}(%x) : ({_FLOAT}) -> {_FLOAT}
  %right = func.call @level{n + 1}(%x) : ({_FLOAT}) -> {_FLOAT}
  %sum = "tf.AddV2"(%left, %right) : ({_FLOAT}, {_FLOAT}) -> {_FLOAT}
  return %sum : {_FLOAT}
}}
"""
        for n in range(depth)
    )
    return f"""func.func @serve(%x: {_FLOAT}) -> {_FLOAT} {{
  %total = "tf_device.cluster"() ({{
    %top = func.call @level0(%x) : ({_FLOAT}) -> {_FLOAT}
    tf_device.return %top : {_FLOAT}
  }}) : () -> {_FLOAT}
  return %total : {_FLOAT}
}}
{levels}func.func private @level{depth}(%x: {_FLOAT}) -> {_FLOAT} {{
  %same = "tf.Identity"(%x) : ({_FLOAT}) -> {_FLOAT}
  return %same : {_FLOAT}
}}
"""
