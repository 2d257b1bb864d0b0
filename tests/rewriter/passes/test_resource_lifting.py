"""What lifting and promotion write, and what they refuse. That they keep the meaning is shown in tests/meaning."""

import re

import pytest
from support import assign, constant, functions, model, read, rows, variable

import tfacts

LIFT = "tf-resource-op-lifting"
FOR_MAIN = "tf-resource-op-lifting-for-main-function"
PROMOTE = "tf-promote-resources-to-args"
CALL = 'config = "", config_proto = "", executor_type = ""'


def main(*lines, arguments="%c: !b, %x: !f", rest=""):
    return "\n".join([f"func.func @main({arguments}) {{", *lines, "return", "}", rest])


def cluster(*lines):
    return "\n".join(['"tf_device.cluster"() ({', *lines, "tf_device.return", "}) : () -> ()"])


def header(rewritten, name="main"):
    return re.search(rf"@{name}(\(.*) {{$", rewritten.to_mlir(), re.MULTILINE)[1].replace("tensor<f32>", "F")


def loop(attributes="", visibility="private", step='"tf.Neg"(%old) : (!f) -> !f'):
    """A loop that updates %v and only carries %idle, and its functions."""
    types = "!b, !h, !h"
    op = f"""%r:3 = "tf.While"(%c, %idle, %v) {{cond = @more, body = @step, is_stateless = false{attributes}}}
             : ({types}) -> ({types})"""
    rest = f"""
        func.func {visibility} @more(%c: !b, %idle: !h, %v: !h) -> !b {{ return %c : !b }}
        func.func {visibility} @step(%c: !b, %idle: !h, %v: !h) -> ({types}) {{
          {read("%old", "%v")}
          %new = {step}
          {assign("%v", "%new")}
          return %c, %idle, %v : {types}
        }}"""
    return main(cluster(op), arguments="%c: !b, %idle: !h, %v: !h", rest=rest)


def test_a_loop_carries_the_value_and_loses_the_idle_handle():
    lifted = model(loop()).rewrite(LIFT)
    assert functions(lifted) == {
        "main": ["tf.ReadVariableOp", "tf_device.cluster", "tf.While", "tf.AssignVariableOp"],
        "more": [],
        "step": ["tf.Neg"],
    }
    assert header(lifted, "step") == "(%arg0: tensor<i1>, %arg1: F) -> (tensor<i1>, F)"


def test_a_loop_that_assigns_what_it_read_gets_no_assign():
    lifted = model(loop(step='"tf.Identity"(%old) : (!f) -> !f')).rewrite(LIFT)
    assert "tf.AssignVariableOp" not in functions(lifted)["main"]


def test_public_functions_keep_their_signatures():
    lifted = model(loop(visibility="")).rewrite(LIFT)
    assert list(functions(lifted)) == ["main", "more", "step", "more_lifted", "step_lifted"]
    assert header(lifted, "step") == header(model(loop(visibility="")), "step")


def test_a_node_of_a_graph_loses_the_attributes_that_list_its_operands():
    attributes = (
        ', _mlir_name = "while", T = [i1, !tf_type.resource, !tf_type.resource], _read_only_resource_inputs = [1]'
    )
    assert '{_mlir_name = "while"}' in model(loop(attributes)).rewrite(LIFT).to_mlir()


def test_the_decisions_can_be_queried():
    assert {index for _, index in rows(loop(), "idle_operand", [LIFT])} == {1}
    assert {index for _, index, _ in rows(loop(), "lifted_operand", [LIFT])} == {2}


def test_an_argument_is_taken_to_be_initialized_unless_it_is_destroyed():
    test = '%is = "tf.VarIsInitializedOp"(%v) : (!h) -> !b'
    destroy = '"tf.DestroyResourceOp"(%v) : (!h) -> ()'
    answered, kept = (
        model(main(cluster(*each), arguments="%v: !h")).rewrite(LIFT) for each in ([test], [destroy, test])
    )
    assert functions(answered)["main"] == ["tf_device.cluster", "tf.Const"]
    assert "tf.VarIsInitializedOp" in functions(kept)["main"]


@pytest.mark.parametrize(("held", "validates"), [("2xf32", "true"), ("?xf32", "false")])
def test_an_assign_that_replaces_another_validates_only_a_fixed_shape(held, validates):
    types = f"tensor<!tf_type.resource<tensor<{held}>>>, tensor<2xf32>"
    assigns = [
        f'"tf.AssignVariableOp"(%v, %x) {{validate_shape = {each}}} : ({types}) -> ()' for each in ("false", "true")
    ]
    text = main(cluster(*assigns), arguments="%v: {}, %x: {}".format(*types.split(", ")))
    assert re.findall(r"validate_shape = (\w+)", model(text).rewrite(LIFT).to_mlir()) == [validates]


MAKE = f"func.func private @make() -> !h {{ {variable('%h', 'made')}\n return %h : !h }}"
CALL_MAKE = f'%made = "tf.PartitionedCall"() {{f = @make, {CALL}}} : () -> !h'


def test_a_callee_that_returns_its_own_handle_is_refused():
    with pytest.raises(tfacts.RewriteRefused, match="resource return value does not alias an input"):
        model(main(cluster(CALL_MAKE), rest=MAKE)).rewrite(LIFT)


def test_inside_a_branch_such_a_call_only_gives_a_warning():
    end = '"tf.Yield"() : () -> ()'
    branch = f'"tf.IfRegion"(%c) ({{ {CALL_MAKE}\n {end} }}, {{ {end} }}) {{is_stateless = false}} : (!b) -> ()'
    lifted = model(main(variable("%v", "v"), cluster(branch, assign("%v", "%x")), rest=MAKE)).rewrite(LIFT)
    assert [each.severity for each in lifted.diagnostics] == ["warning"]
    assert "tf_device.return %arg1" in lifted.to_mlir()


def test_lifting_main_removes_its_local_variables_and_keeps_the_others():
    local = ['%l = "tf.MlirLocalVarOp"() : () -> !h', assign("%l", "%x"), read("%r", "%l")]
    lifted = model(main(*local, variable("%v", "v"), assign("%v", "%r"))).rewrite(FOR_MAIN)
    assert functions(lifted)["main"] == ["tf.VarHandleOp", "tf.AssignVariableOp"]


def test_variables_become_arguments_and_results():
    lines = [variable(f"%{name}", name) for name in ("unused", "written", "both", "kept")]
    lines += [read("%old", "%both"), read("%k", "%kept"), assign("%both", "%k"), assign("%written", "%old")]
    promoted = model(main(*lines, assign("%given", "%k"), arguments="%given: !h")).rewrite(PROMOTE)
    assert header(promoted) == (
        '(%arg0: F {tf.aliasing_output = 0 : i64}, %arg1: F {tf.aliasing_output = 2 : i64, tf.resource_name = "both"}, '
        '%arg2: F {tf.resource_name = "kept"}) -> (F, F {tf.resource_name = "written"}, F)'
    )
    assert "return %arg2, %arg1, %arg2" in promoted.to_mlir()


def test_one_name_in_two_containers_gives_two_arguments():
    lines = [variable("%a", "v"), variable("%b", "v", 'container = "other"'), read("%p", "%a"), read("%q", "%b")]
    assert re.findall(r'name = "(.*?)"', header(model(main(*lines)).rewrite(PROMOTE))) == ["v", "other::v"]


def test_a_handle_of_a_named_argument_shares_that_argument_if_it_is_written():
    lines = [variable("%v", "v"), assign("%v", "%x"), read("%r", "%named"), assign("%other", "%r")]
    text = main(*lines, arguments='%named: !h {tf.resource_name = "v"}, %other: !h, %x: !f')
    assert "return %arg2, %arg2 :" in model(text).rewrite(PROMOTE).to_mlir()


def test_only_the_named_functions_are_promoted():
    text = "\n".join(f"func.func @{name}(%v: !h) {{ return }}" for name in ("main", "a", "b"))
    promoted = model(text).rewrite(f"{PROMOTE}{{functions=a,missing,b}}")
    assert ["resource" in header(promoted, name) for name in ("main", "a", "b")] == [True, False, False]


@pytest.mark.parametrize(("option", "names"), [("false", []), ("true", ["inner"])])
def test_a_variable_that_only_a_callee_names_is_promoted_on_request(option, names):
    callee = f"func.func private @get() -> !f {{ {variable('%h', 'inner')}\n {read('%r', '%h')}\n return %r : !f }}"
    text = main(f'%r = "tf.PartitionedCall"() {{f = @get, {CALL}}} : () -> !f', rest=callee)
    promoted = model(text).rewrite(f"{PROMOTE}{{nested-handles={option}}}")
    assert re.findall(r'name = "(.*?)"', header(promoted)) == names


SET = f"func.func @set() {{ {variable('%h', 'v')}\n {constant('%k')}\n {assign('%h', '%k')}\n return }}"
REFUSALS = {
    "expects function 'main' to have 1 block, got 0": "func.func private @main()",
    "'tf.VarHandleOp' op expects users to be 'tf.ReadVariableOp' or 'tf.AssignVariableOp', got [tf.A, tf.B]": main(
        variable("%v", "v"), *(f'"tf.{name}"(%v) : (!h) -> ()' for name in "BAB")
    ),
    "expects resource type of argument 1 to have one subtype, got '!tf_type.resource'": main(
        arguments="%x: !f, %v: tensor<!tf_type.resource>"
    ),
    "expects users of resource argument 0 to be": main('"tf.A"(%v) : (!h) -> ()', arguments="%v: !h"),
    "'tf.ReadVariableOp' op expects resource to be a VarHandleOp or function argument": main(
        '%h = "tf.A"() : () -> !h', read("%r", "%h"), arguments="%v: !h"
    ),
    "is in a region that its variable cannot be lifted out of": main(cluster(read("%r", "%v")), arguments="%v: !h"),
    "'func.call' op leads to another handle of the variable 'v'": main(
        variable("%v", "v"), "func.call @set() : () -> ()", read("%r", "%v"), rest=SET
    ),
    "writes a variable that may or may not be another": main(
        *(variable(f"%{kind}", "v", f'device = "/{kind}:0"') for kind in ("cpu", "gpu")),
        *(assign("%cpu", "%x"), read("%r", "%gpu")),
    ),
    "'func.call' op calls @main": main(
        arguments="%v: !h", rest="func.func @caller(%v: !h) { func.call @main(%v) : (!h) -> ()\n return }"
    ),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_promotion_refuses(message):
    with pytest.raises(tfacts.RewriteRefused, match=re.escape(message)):
        model(REFUSALS[message]).rewrite(PROMOTE)


def test_a_loop_that_only_sometimes_puts_the_old_value_back_writes_its_variable():
    text = f"""func.func @main(%v: !h, %c: !b) {{
      %r:2 = "tf.While"(%c, %v) {{cond = @cond, body = @body, is_stateless = false}} : (!b, !h) -> (!b, !h)
      return
    }}
    func.func private @cond(%c: !b, %v: !h) -> !b {{ return %c : !b }}
    func.func private @body(%c: !b, %v: !h) -> (!b, !h) {{
      {read("%old", "%v")} {constant("%new")} {assign("%v", "%new")}
      %d = "tf.LogicalNot"(%c) : (!b) -> !b
      "tf.IfRegion"(%d) ({{ {assign("%v", "%old")} "tf.Yield"() : () -> () }}, {{ "tf.Yield"() : () -> () }})
        {{is_stateless = false}} : (!b) -> ()
      return %d, %v : !b, !h
    }}"""
    assert "tf.aliasing_output" in header(model(text).rewrite(PROMOTE))
