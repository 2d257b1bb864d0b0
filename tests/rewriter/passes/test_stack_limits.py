from contextlib import nullcontext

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


ANY, ROWS = "tensor<*xf32>", "tensor<3x2xf32>"
NEGATED = f'%v = "tf.Neg"(%a) : ({ROWS}) -> {ANY}'


def test_the_element_type_and_the_capacity_may_be_inferred():
    text = f"""func.func @main(%a: {ROWS}) -> {ANY} {{ {NEGATED}
        %n = "tf.Size"(%v) : ({ANY}) -> !i
        %s = "tf.StackV2"(%n) {{elem_type = f32}} : (!i) -> {HANDLE}
        {push("%v", ANY)}
        %p = "tf.StackPopV2"(%s) : ({HANDLE}) -> {ANY}
        return %p : {ANY} }}"""
    written = model(text).rewrite(STACKS).to_mlir()
    assert "tf.Stack" not in written and "!tf_type.resource<tensor<6x3x2xf32>>" in written


def test_a_private_main_counts_among_the_callers_that_give_a_capacity():
    def caller(header, size):
        call = '"tf.StatefulPartitionedCall"(%n) {f = @work, config = "", config_proto = "", executor_type = ""}'
        return f"func.func {header}() {{ {constant('%n', size, '!i')}\n {call} : (!i) -> ()\n return }}\n"

    work = f"""func.func private @work(%n: !i) {{ {constant("%x")}
        %s = "tf.StackV2"(%n) {{elem_type = f32}} : (!i) -> {HANDLE}\n {push("%x", "!f")}\n return }}"""
    assert "tensor<10xf32>" in model(caller("private @main", 10) + work).rewrite(STACKS).to_mlir()
    with pytest.raises(tfacts.RewriteRefused, match="unknown max element count"):
        model(caller("private @main", 10) + caller("@other", 1) + work).rewrite(STACKS)


def test_an_inferred_type_is_not_taken_for_a_push_of_unknown_shape():
    text = f"""func.func @main(%a: {ROWS}, %b: {ANY}) {{ {NEW}\n {NEGATED}
        {push("%b", ANY)}\n {push("%v", ANY)}
        {NEW.replace("%s", "%other").replace("%n", "%m")}\n {push("%a", ROWS).replace("%s", "%other")}\n return }}"""
    with pytest.raises(tfacts.RewriteRefused, match="not known to be a 'tensor<3x2xf32>'"):
        model(text).rewrite(STACKS)


@pytest.mark.parametrize(("visibility", "is_decomposed"), [("private", True), ("", False)])
def test_a_public_callee_may_be_given_any_shape(visibility, is_decomposed):
    text = f"""func.func @main(%a: {ROWS}) {{ {NEW}
        "tf.StatefulPartitionedCall"(%s, %a) {{f = @keep}} : ({HANDLE}, {ROWS}) -> ()\n return }}
        func.func {visibility} @keep(%s: {HANDLE}, %v: {ANY}) {{ {push("%v", ANY)}\n return }}"""
    with nullcontext() if is_decomposed else pytest.raises(tfacts.RewriteRefused, match="cannot infer element shape"):
        assert "tensor<4x3x2xf32>" in model(text).rewrite(STACKS).to_mlir()


def test_a_private_main_is_decomposed_too():
    text = f"func.func private @main(%x: !f) {{ {NEW}\n {push('%x', '!f')}\n return }}"
    assert "tf.Stack" not in model(text).rewrite(STACKS).to_mlir()
