"""For each pass, a layer of MLIR that gives it work.

Layer `n` defines `%y{n}`. It goes on from the layer `previous`, or if that is None from the function's input `%x`.
"""

from __future__ import annotations

FLOAT = "tensor<4xf32>"
HANDLE = f"tensor<!tf_type.resource<{FLOAT}>>"
UNARY = f"({FLOAT}) -> {FLOAT}"
BINARY = f"({FLOAT}, {FLOAT}) -> {FLOAT}"
_REFERENCE = "tensor<4x!tf_type.f32ref>"
_STACK = "tensor<!tf_type.resource>"


def _input(previous: int | None) -> str:
    return "%x" if previous is None else f"%y{previous}"


def variables(n: int, previous: int | None) -> str:
    """Six ops can be hoisted, and chain from layer to layer. One variable in a hundred is written by a request."""
    last = f'%t{n} = "tf.Tanh"(%y{n}) : {UNARY}'
    if n % 100 == 99:
        last = f'"tf.AssignAddVariableOp"(%v{n}, %y{n}) : ({HANDLE}, {FLOAT}) -> ()'
    return f"""\
  %v{n} = "tf.VarHandleOp"() {{container = "", shared_name = "weight{n}"}} : () -> {HANDLE}
  %r{n} = "tf.ReadVariableOp"(%v{n}) : ({HANDLE}) -> {FLOAT}
  %c{n} = "tf.Const"() {{value = dense<{n % 64}.5> : {FLOAT}}} : () -> {FLOAT}
  %k{n} = "tf.AddV2"(%c{n}, %{f"c{n}" if previous is None else f"k{previous}"}) : {BINARY}
  %s{n} = "tf.Rsqrt"(%k{n}) : {UNARY}
  %w{n} = "tf.Mul"(%r{n}, %s{n}) : {BINARY}
  %m{n} = "tf.Mul"({_input(previous)}, %w{n}) : {BINARY}
  %a{n} = "tf.AddV2"(%m{n}, {_input(previous)}) : {BINARY}
  %y{n} = "tf.Relu"(%a{n}) : {UNARY}
  {last}
"""


def references(n: int, previous: int | None) -> str:
    """Two reference variables, of which one is assigned."""
    variable = f'"tf.VariableV2"() {{container = "", shape = #tf_type.shape<4>, shared_name = "NAME{n}"}}'
    return f"""\
  %v{n} = {variable.replace("NAME", "weight")} : () -> {_REFERENCE}
  %u{n} = {variable.replace("NAME", "average")} : () -> {_REFERENCE}
  %r{n} = "tf.Identity"(%v{n}) : ({_REFERENCE}) -> {FLOAT}
  %m{n} = "tf.Mul"({_input(previous)}, %r{n}) : {BINARY}
  %d{n} = "tf.Sub"(%m{n}, %u{n}) : ({FLOAT}, {_REFERENCE}) -> {FLOAT}
  %s{n} = "tf.Square"(%d{n}) : {UNARY}
  %e{n} = "tf.Assign"(%u{n}, %m{n}) : ({_REFERENCE}, {FLOAT}) -> {_REFERENCE}
  %t{n} = "tf.Tanh"(%s{n}) : {UNARY}
  %a{n} = "tf.AddV2"(%t{n}, {_input(previous)}) : {BINARY}
  %y{n} = "tf.Relu"(%a{n}) : {UNARY}
"""


def nodes(n: int, previous: int | None) -> str:
    """Nodes of `tfg` with devices and control edges, each written before its inputs."""
    after = "" if previous is None else f" [%y{previous}_done]"
    binary, unary = f"{{T = f32}} : ({FLOAT}, {FLOAT}) -> ({FLOAT})", f"{{T = f32}} : ({FLOAT}) -> ({FLOAT})"
    written = (
        ("y", f"Relu(%a{n}) [%t{n}_done]", unary),
        ("t", f"Tanh(%m{n})", unary),
        ("a", f"AddV2(%m{n}, {_input(previous)})", binary),
        ("m", f"Mul({_input(previous)}, %w{n})", binary),
        ("w", f"Mul(%r{n}, %s{n})", binary),
        ("s", f"Rsqrt(%k{n})", unary),
        ("k", f"Square(%c{n})", unary),
        ("c", "Const", f"{{dtype = f32, value = dense<{n % 64}.5> : {FLOAT}}} : () -> ({FLOAT})"),
        ("r", f"ReadVariableOp(%v{n}){after}", f"{{dtype = f32}} : ({HANDLE}) -> ({FLOAT})"),
        ("v", "VarHandleOp", f'{{container = "", shared_name = "weight{n}"}} : () -> ({HANDLE})'),
    )
    return "".join(
        f'  %{name}{n}, %{name}{n}_done = {op} device("/cpu:0") name("layer{n}/{name}") {rest}\n'
        for name, op, rest in written
    )


def branches(n: int, previous: int | None) -> str:
    """A handle goes through an identity and a branch, on to the next layer. A local variable is never read."""
    handle = f'"tf.Identity"(%h{previous}) : ({HANDLE})'
    if previous is None:
        handle = f'"tf.VarHandleOp"() {{container = "", shared_name = "weight{n}"}} : ()'
    return f"""\
  %v{n} = {handle} -> {HANDLE}
  %i{n} = "tf.Identity"(%v{n}) : ({HANDLE}) -> {HANDLE}
  %l{n} = "tf.MlirLocalVarOp"() : () -> {HANDLE}
  "tf.AssignVariableOp"(%l{n}, {_input(previous)}) : ({HANDLE}, {FLOAT}) -> ()
  %p{n} = "tf.Const"() {{value = dense<true> : tensor<i1>}} : () -> tensor<i1>
  %h{n}, %y{n} = "tf.IfRegion"(%p{n}) ({{
    %r = "tf.ReadVariableOp"(%i{n}) : ({HANDLE}) -> {FLOAT}
    %m = "tf.Mul"({_input(previous)}, %r) : {BINARY}
    "tf.Yield"(%i{n}, %m) : ({HANDLE}, {FLOAT}) -> ()
  }}, {{
    "tf.Yield"(%i{n}, {_input(previous)}) : ({HANDLE}, {FLOAT}) -> ()
  }}) {{is_stateless = false}} : (tensor<i1>) -> ({HANDLE}, {FLOAT})
"""


def islands(n: int, previous: int | None) -> str:
    """A cluster of two islands, its glue, and a host op in its midst. With its op and yield, an island is 3 ops."""
    cluster = f'{{_replication_info = "cluster{n}", _xla_compile_device_type = "TPU"}}'
    written = (
        ("i", f'"tf.Identity"({_input(previous)})'),
        ("s", f'"tf.Square"(%i{n}) {cluster}'),
        *([("h", f'"tf.Tanh"({_input(previous)})')] if n % 3 == 0 else []),
        ("y", f'"tf.Sign"(%s{n}) {cluster}'),
    )
    return "".join(f"  %{name}{n}, %{name}{n}_done = tf_executor.island wraps {op} : {UNARY}\n" for name, op in written)


def stacks(n: int, previous: int | None) -> str:
    """A stack with a push and a pop, among ordinary ops."""
    return f"""\
  %n{n} = "tf.Const"() {{value = dense<8> : tensor<i32>}} : () -> tensor<i32>
  %s{n} = "tf.StackV2"(%n{n}) {{elem_type = f32, stack_name = "stack{n}"}} : (tensor<i32>) -> {_STACK}
  %p{n} = "tf.StackPushV2"(%s{n}, {_input(previous)}) {{swap_memory = false}} : ({_STACK}, {FLOAT}) -> {FLOAT}
  %q{n} = "tf.Square"(%p{n}) : {UNARY}
  %t{n} = "tf.Tanh"(%q{n}) : {UNARY}
  %o{n} = "tf.StackPopV2"(%s{n}) : ({_STACK}) -> {FLOAT}
  "tf.StackCloseV2"(%s{n}) : ({_STACK}) -> ()
  %m{n} = "tf.Mul"(%o{n}, %t{n}) : {BINARY}
  %a{n} = "tf.AddV2"(%m{n}, %p{n}) : {BINARY}
  %y{n} = "tf.Relu"(%a{n}) : {UNARY}
"""
