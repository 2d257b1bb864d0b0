"""A variable declares `[?]`, and loading gives it the shape `[3]`."""

import pytest
from inference.programs import inferred, integers, op

from tfacts.inference.tensors import shape_text

HANDLE = "tensor<!tf_type.resource<tensor<?xf32>>>"


def variable(result, name="v"):
    return f'{result} = "tf.VarHandleOp"() {{shared_name = "{name}"}} : () -> {HANDLE}\n'


def assign(handle, size, attributes=""):
    value = op(f"%c{size}", "Const", "", ":t", f"value = dense<1.0> : tensor<{size}xf32>")
    return value + f'"tf.AssignVariableOp"({handle}, %c{size}) {{{attributes}}} : ({HANDLE}, !t) -> ()\n'


def init(name, body):
    return f'func.func @{name}() attributes {{tf_saved_model.initializer_type = "init_op"}} {{\n{body}return\n}}\n'


def read_after(body, name="v"):
    inference = inferred(f"""
    {init("init", variable("%v", name) + assign("%v", 3))}
    func.func private @unseen({HANDLE})
    func.func @main() -> !t {{
      {variable("%v", name)}{body}
      %read = "tf.ReadVariableOp"(%v) : ({HANDLE}) -> !t
      return %read : !t
    }}""")
    *_, main = inference.roots.values()
    assert not main.conflicts
    return shape_text(main.returned[0].shape)


@pytest.mark.parametrize(
    ("body", "read"),
    [
        ("", "[3]"),
        (f'%known = "tf.VarIsInitializedOp"(%v) : ({HANDLE}) -> !c', "[3]"),
        (f'%other = "tf.Custom"() : () -> {HANDLE}\n' + assign("%other", 5), "[?]"),
        (f'"tf.Custom"(%v) : ({HANDLE}) -> ()', "[?]"),
        (f"func.call @unseen(%v) : ({HANDLE}) -> ()", "[?]"),
        (f'"tf.DestroyResourceOp"(%v) : ({HANDLE}) -> ()\n' + assign("%v", 5, "validate_shape = true"), "unknown"),
    ],
)
def test_a_variable_keeps_its_shape_only_if_nothing_can_change_it(body, read):
    assert read_after(body) == read


def test_handles_without_a_name_are_of_one_variable():
    assert read_after(variable("%same", "") + assign("%same", 5), name="") == "[?]"


def test_a_constant_that_is_overwritten_in_place_is_none():
    body = integers("%c", [1, 2]) + integers("%at", [0]) + op("%sum", "InplaceAdd", "%c, %at, %at", "nnn:n")
    (main,) = inferred(f"func.func @main() -> !n {{\n{body}return %c : !n\n}}").roots.values()
    assert (main.returned[0].shape, main.returned[0].integers) == ((2,), None)


def test_initializers_share_the_context_of_a_function():
    inits = "".join(init(f"init{n}", "func.call @shared() : () -> ()\n") for n in range(5))
    assert len(inferred(inits + "func.func private @shared() {\nreturn\n}").contexts) == 6
