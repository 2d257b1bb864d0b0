import pytest
from support import constant, model

import tfacts

STACKS = "tf-stack-ops-decomposition"
HANDLE = "tensor<!tf_type.resource>"
NEW = f'{constant("%n", 4, "!i")}\n %s = "tf.StackV2"(%n) {{elem_type = f32}} : (!i) -> {HANDLE}'


def push(value, type):
    return f'"tf.StackPushV2"(%s, {value}) : ({HANDLE}, {type}) -> {type}'


def test_pushes_of_two_shapes_need_pops_that_state_theirs():
    def rewrite(popped):
        text = f"""func.func @main(%a: tensor<3x2xf32>, %b: tensor<2x3xf32>) {{ {NEW}
            {push("%a", "tensor<3x2xf32>")}\n {push("%b", "tensor<2x3xf32>")}
            %p = "tf.StackPopV2"(%s) : ({HANDLE}) -> {popped}\n return }}"""
        return model(text).rewrite(STACKS).to_mlir()

    assert "tf.Stack" not in rewrite("tensor<2x3xf32>")
    with pytest.raises(tfacts.RewriteRefused, match="does not state its shape"):
        rewrite("tensor<*xf32>")


def test_a_stack_that_is_left_alone_gets_a_note():
    text = f"""func.func @main(%x: !f) {{ call @own(%x) : (!f) -> ()\n return }}
        func.func private @own(%x: !f) {{ {NEW}\n {push("%x", "!f")}\n return }}"""
    assert [each.message[:28] for each in model(text).rewrite(STACKS).diagnostics] == ["this stack is not decomposed"]
