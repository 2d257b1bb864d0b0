import re
import runpy
from pathlib import Path

import pytest
from support import constant, functions, model, rows

import tfacts

PASS = "tf-stack-ops-decomposition"
S = "tensor<!tf_type.resource>"
COUNT = "tensor<!tf_type.resource<tensor<1xi32>>>"
PARAMETERS = f"%s: {S}, %x: !f"


def buffer(held):
    return f"tensor<!tf_type.resource<tensor<{held}>>>"


def stack(name="%s", capacity=5):
    size = constant(f"{name}_size", capacity, "!i")
    return f'{size}\n{name} = "tf.StackV2"({name}_size) {{elem_type = f32}} : (!i) -> {S}'


def push(handle="%s", element="%x", type="!f"):
    return f'"tf.StackPushV2"({handle}, {element}) : ({S}, {type}) -> {type}'


def pop(handle="%s", type="!f"):
    return f'"tf.StackPopV2"({handle}) : ({S}) -> {type}'


def close(handle="%s"):
    return f'"tf.StackCloseV2"({handle}) : ({S}) -> ()'


def identity(result, value, type=S, result_type=None):
    return f'{result} = "tf.Identity"({value}) : ({type}) -> {result_type or type}'


def call(callee, handle="%s", results="()", name="tf.StatefulPartitionedCall"):
    return f'"{name}"({handle}, %x) {{f = @{callee}}} : ({S}, !f) -> {results}'


def branch(then, otherwise, results="()"):
    return f'"tf.If"(%c, %s, %x) {{then_branch = @{then}, else_branch = @{otherwise}, is_stateless = false}} : (!b, {S}, !f) -> {results}'


def function(name, *lines, parameters=PARAMETERS, returns="", types="", visibility="private"):
    body = "\n".join(lines)
    return f"func.func {visibility} @{name}({parameters}) -> ({types}) {{\n{body}\nreturn {returns}{types and ' : '}{types}\n}}\n"


def main(*lines, parameters="%c: !b, %x: !f", **result):
    return function("main", *lines, parameters=parameters, visibility="", **result)


def loop(*condition, body, returns="%a, %b", capacities=(5, 5)):
    """A loop on two stacks, after which the first result is popped."""
    types, parameters = f"{S}, {S}, !f, !b", f"%a: {S}, %b: {S}, %x: !f, %c: !b"
    op = f'%r:4 = "tf.While"(%s, %t, %x, %c) {{cond = @cond, body = @body, is_stateless = false}} : ({types}) -> ({types})'
    return (
        main(stack("%s", capacities[0]), stack("%t", capacities[1]), push("%t"), op, pop("%r#0"))
        + function("cond", *condition, parameters=parameters, returns="%c", types="!b")
        + function("body", *body, parameters=parameters, returns=f"{returns}, %x, %c", types=types)
    )


def if_region(then, otherwise):
    end = '"tf.Yield"() : () -> ()'
    return f'"tf.IfRegion"(%c) ({{ {then} {end} }}, {{ {otherwise} {end} }}) {{is_stateless = false}} : (!b) -> ()'


def launch(*lines):
    return f'"tf_device.launch"() ({{ {" ".join(lines)} tf_device.return }}) {{device = "CPU"}} : () -> ()'


def decomposed(text):
    return model(text).rewrite(PASS).to_mlir()


def with_stack_ops(text):
    return {name for name, ops in functions(model(text).rewrite(PASS)).items() if any("Stack" in op for op in ops)}


def signatures(text):
    headers = re.findall(r"@(\w+)\((.*?)\)(?: ->.*)? \{", decomposed(text))
    return {name: re.findall(r"%arg\d+: ([^,]+)", arguments) for name, arguments in headers}


def refusal(text):
    with pytest.raises(tfacts.RewriteRefused) as caught:
        decomposed(text)
    error, note = caught.value.diagnostics
    return error.message, note.message


PUSHER = function("pusher", push())
IDLE = function("idle")


def test_a_stack_becomes_a_buffer_and_a_count():
    lines = stack(), push(element="%m", type="tensor<2x3xf32>"), pop(type="tensor<2x3xf32>"), close()
    rewritten = model(main(*lines, parameters="%m: tensor<2x3xf32>")).rewrite(PASS)
    assert " ".join(op[3:] for op in functions(rewritten)["main"] if op != "tf.Const") == (
        "Cast BroadcastTo MlirLocalVarOp MlirLocalVarOp AssignVariableOp AssignVariableOp "
        "ReadVariableOp ReadVariableOp Reshape ConcatV2 XlaDynamicUpdateSlice AssignVariableOp AddV2 AssignVariableOp "
        "ReadVariableOp ReadVariableOp Sub ConcatV2 Slice Reshape AssignVariableOp"
    )
    assert buffer("5x2x3xf32") in rewritten.to_mlir()


@pytest.mark.parametrize(
    "text",
    [
        function("serve", stack(), push(), parameters="%x: !f"),
        main(launch(stack(), push(), identity("%y", "%x", "!f"))),
        main(identity("%y", "%x", "!f", "tensor<*xf32>"), returns="%y", types="tensor<*xf32>"),
        main(identity("%y", "%r", "tensor<!tf_type.f32ref>", "!f"), parameters="%r: tensor<!tf_type.f32ref>"),
        main(call("outside"), parameters=PARAMETERS) + f"func.func private @outside({S}, !f)",
        main(call("main"), parameters=PARAMETERS),
        "func.func private @main()",
    ],
    ids=["no main", "launch", "typed identity", "reference", "external callee", "recursion", "external main"],
)
def test_what_has_nothing_to_decompose_is_unchanged(text):
    assert decomposed(text) == model(text).to_mlir()


def test_the_last_static_push_gives_the_element_type():
    pushes = push(element="%a", type="tensor<6xf32>"), push(element="%b", type="tensor<3x2xf32>")
    parameters = "%a: tensor<6xf32>, %b: tensor<3x2xf32>, %u: tensor<?xf32>"
    text = main(stack(capacity=9), *pushes, push(element="%u", type="tensor<?xf32>"), parameters=parameters)
    assert {type for _, type in rows(text, "stack_element")} == {"tensor<3x2xf32>"}
    assert {capacity for _, capacity in rows(text, "stack_capacity")} == {9}


def test_the_then_branch_is_searched_before_the_else_branch():
    wide = function("wide", constant("%v", type="tensor<1xf32>"), push(element="%v", type="tensor<1xf32>"))
    for branches, type in ((("wide", "pusher"), "tensor<1xf32>"), (("pusher", "wide"), "tensor<f32>")):
        assert {found for _, found in rows(main(stack(), branch(*branches)) + wide + PUSHER, "stack_element")} == {type}


def test_types_and_sizes_are_seen_through_identities_and_pops():
    any_shape = "tensor<*xf32>"
    text = main(
        identity("%y", "%x", "!f", any_shape),
        stack(),
        push(element="%y", type=any_shape),
        "%top = " + pop(type=any_shape),
        identity("%size", "%s_size", "!i"),
        f'%t = "tf.StackV2"(%size) {{elem_type = f32}} : (!i) -> {S}',
        push("%t", "%top", any_shape),
    )
    assert decomposed(text).count(f"() -> {buffer('5xf32')}") == 2


def test_a_return_keeps_its_type_when_a_pop_is_refined():
    text = main(stack(), push(), "%y = " + pop(type="tensor<*xf32>"), returns="%y", types="tensor<*xf32>")
    assert re.search(r'(%\d+) = "tf.Identity".*\(tensor<f32>\) -> tensor<\*xf32>\s+return \1', decomposed(text))


def test_a_private_callee_is_widened_in_place():
    text = main(stack(), call("pusher"), call("pusher")) + PUSHER
    assert list(signatures(text).items())[1:] == [("pusher", [buffer("5xf32"), "tensor<f32>", COUNT])]
    assert {signature for _, signature in rows(text, "stack_widened")} == {"(0: tensor<5xf32>)"}
    assert not rows(text, "stack_copied")


def test_a_callee_has_a_version_for_each_buffer_type():
    text = main(stack(), stack("%t", 8), call("pusher"), call("pusher", "%t")) + PUSHER
    found = signatures(text)
    assert (found["pusher"][0], found["pusher_stack_decomposed"][0]) == (buffer("5xf32"), buffer("8xf32"))
    assert re.findall(r"f = @(\w+)", decomposed(text)) == ["pusher", "pusher_stack_decomposed"]


def test_a_public_callee_and_what_it_calls_keep_their_signatures():
    text = main(stack(), call("outer")) + function("outer", call("pusher"), visibility="") + PUSHER
    counts = {name: types.count(COUNT) for name, types in signatures(text).items()}
    assert counts == {"main": 0, "outer": 0, "pusher": 0, "outer_stack_decomposed": 1, "pusher_stack_decomposed": 1}
    assert {why for _, why in rows(text, "stack_copied")} == {
        "it is not private",
        "code that is not decomposed refers to it",
    }


def test_a_callee_that_also_runs_without_a_stack_is_copied():
    text = main(stack(), push(), call("idle"), call("idle", "%h"), parameters=f"%h: {S}, %x: !f") + IDLE
    assert re.findall(r"f = @(\w+)", decomposed(text)) == ["idle_stack_decomposed", "idle"]


def test_a_branch_is_widened_in_place_only_if_it_is_used_once():
    branches = function("pusher", push(), visibility="") + IDLE
    assert set(signatures(main(stack(), branch("pusher", "idle")) + branches)) == {"main", "pusher", "idle"}
    twice = decomposed(main(stack(), branch("pusher", "idle"), branch("idle", "pusher")) + branches)
    assert re.findall(r"then_branch = @(\w+)", twice) == ["pusher_stack_decomposed", "idle_stack_decomposed"]


def test_a_recursive_callee_passes_its_count_on():
    text = main(stack(), call("again")) + function("again", push(), call("again"))
    assert '"tf.StatefulPartitionedCall"(%arg0, %arg1, %arg2)' in decomposed(text)
    assert not with_stack_ops(text)


def test_a_callee_in_a_nested_module_is_copied_there():
    text = (
        main(stack(), call("library::@pusher")) + f"module @library {{ {function('pusher', push(), visibility='')} }}"
    )
    assert "f = @library::@pusher_stack_decomposed" in decomposed(text)


@pytest.mark.parametrize(
    "op",
    [
        call("pusher", name="tf.LegacyCall"),
        f"func.call @pusher(%s, %x) : ({S}, !f) -> ()",
        f'"tf.Case"(%s_size, %s, %x) {{branches = [@idle, @pusher], is_stateless = false}} : (!i, {S}, !f) -> ()',
        f'"tf_device.cluster_func"(%s, %x) {{func = @pusher}} : ({S}, !f) -> ()',
        launch(launch(call("pusher"))),
    ],
)
def test_a_stack_is_followed_into_other_calls_and_regions(op):
    assert not with_stack_ops(main(stack(), op, pop()) + PUSHER + IDLE)


def test_the_count_goes_before_the_device_ordinal():
    op = f'"tf.TPUPartitionedCall"(%s, %x, %s_size) {{f = @pusher}} : ({S}, !f, !i) -> ()'
    assert f"tensor<f32>, {COUNT}, tensor<i32>) -> ()" in decomposed(main(stack(), op) + PUSHER)


def test_a_stack_is_followed_into_later_blocks():
    second, first = ("^second:", push("%t"), "cf.br ^last"), ("^first:", identity("%t", "%s"), "cf.br ^second")
    assert not with_stack_ops(main(stack(), "cf.br ^first", *second, *first, "^last:", pop()))


def test_a_stack_that_a_callee_returns_is_still_that_stack():
    same = function("same", identity("%t", "%s"), returns="%t", types=S)
    text = main(stack(), push(), "%r = " + call("same", results=S), pop("%r")) + same
    assert not with_stack_ops(text)
    assert len(model(text).query("names_stack").rows) == 4


def test_a_branch_result_keeps_a_type_that_fits_both_branches():
    sized = function("sized", constant("%v", type="tensor<2xf32>"), returns="%v", types="tensor<2xf32>")
    other = function("other", constant("%v", type="tensor<3xf32>"), returns="%v", types="tensor<3xf32>")
    text = main(stack(), push(), branch("sized", "other", "tensor<?xf32>")) + sized + other
    assert f"{COUNT}) -> tensor<?xf32>" in decomposed(text)


def test_a_loop_body_returns_the_counts():
    text = loop(body=[push("%a"), identity("%same", "%a")], returns="%same, %b")
    assert "return %arg0, %arg1, %arg2, %arg3, %arg4, %arg5 :" in decomposed(text)


def test_counts_travel_with_the_stacks_that_a_loop_exchanges():
    output = decomposed(loop(body=[push("%b")], returns="%b, %a"))
    assert "return %arg1, %arg0, %arg2, %arg3, %arg5, %arg4 :" in output
    assert re.findall(r'"tf.ReadVariableOp"\(%\d+#(\d)\)', output) == ["0", "4"]


def test_a_loop_condition_may_push():
    assert not with_stack_ops(loop(push("%a"), body=[]))


def test_a_close_in_one_branch_leaves_the_other_alone():
    assert not with_stack_ops(main(stack(), push(), if_region(close(), pop())))


def test_a_shared_tree_of_branches_gets_one_copy_for_each_level():
    branch_tree = runpy.run_path(Path(__file__).parents[3] / "benchmarks/inputs/stacks.py")["branch_tree"]
    assert len(functions(tfacts.parse(branch_tree(60)).rewrite(PASS))) == 1 + 2 * 60


def test_a_chain_of_calls_may_be_deeper_than_the_python_stack():
    chain = "".join(function(f"f{level}", call(f"f{level + 1}")) for level in range(1100))
    assert not with_stack_ops(main(stack(), call("f0")) + chain + function("f1100", push()))


KEEPER = function("keeper", returns="%s", types=S)
MAKER = function("maker", stack("%t", 7), push("%t"), returns="%t", types=S)
REFUSALS = {
    "no push": (main(stack(), pop()), "'tf.StackV2' op cannot infer element shape of stack", "no push"),
    "size not constant": (
        main(f'%s = "tf.StackV2"(%n) {{elem_type = f32}} : (!i) -> {S}', push(), parameters="%n: !i, %x: !f"),
        "'tf.StackV2' op unknown max element count",
        "not a constant",
    ),
    "no limit": (main(stack(capacity=-1), push()), "'tf.StackV2' op unknown max element count", "no limit"),
    "argument": (main(push(), parameters=PARAMETERS), "'tf.StackPushV2' op unknown stack", "not known to be one"),
    "closed": (main(stack(), push(), close(), if_region("", pop())), "'tf.StackPopV2' op unknown stack", "closed here"),
    "closed before a call": (main(stack(), close(), call("pusher")) + PUSHER, "'tf.StackPushV2' op unknown stack", "handle"),
    "either stack": (
        main(stack(), push(), "%r = " + branch("keeper", "maker", S), pop("%r")) + KEEPER + MAKER,
        "'tf.StackPopV2' op unknown stack",
        "not known to be one",
    ),
    "region operand": (
        main(
            stack(),
            push(),
            f'"tf.WhileRegion"(%s) ({{ ^go(%a: {S}): "tf.Yield"(%c) : (!b) -> () }}, {{ ^do(%a: {S}): "tf.Yield"(%a) : ({S}) -> () }}) {{is_stateless = false}} : ({S}) -> {S}',
        ),
        f"'tf.WhileRegion' op found unexpected type '{buffer('5xf32')}' of operand #0, resource type operands are",
        "resource",
    ),
    "region result": (
        main(f'"tf.CaseRegion"(%n) ({{ "tf.Yield"(%h) : ({S}) -> () }}) {{is_stateless = false}} : (!i) -> {S}', parameters=f"%n: !i, %h: {S}"),
        f"'tf.CaseRegion' op found unexpected type '{S}' of result #0, resource type results are",
        "resource",
    ),
    "unknown op": (main(stack(), push(), f'"tf.Mystery"(%s) : ({S}) -> ()'), "'tf.Mystery' op uses a stack in a way", "stack"),
    "unknown region": (main(stack(), f'"x.region"() ({{ {push()} }}) : () -> ()'), "'x.region' op uses a stack in a way", "stack"),
    "external callee": (
        main(stack(), push(), call("outside")) + f"func.func private @outside({S}, !f)",
        "'tf.StatefulPartitionedCall' op uses a stack in a way",
        "stack",
    ),
    "returned": (main(stack(), push(), returns="%s", types=S), "'func.return' op returns a stack", "stack"),
    "without its count": (
        main(stack(), push(), "%r = " + call("maker", results=S), call("idle", "%r")) + MAKER + IDLE,
        "'tf.StatefulPartitionedCall' op uses a stack that comes out of a call without its count",
        "stack",
    ),
    "branches disagree": (
        main(stack(), push(), branch("keeper", "maker", S)) + KEEPER + MAKER,
        "'tf.If' op does not give stacks of one type as result #0",
        "stack",
    ),
    "loop changes the type": (
        loop(body=[push("%a")], returns="%b, %a", capacities=(5, 6)),
        "'tf.While' op does not keep a stack of one type as operand #0",
        "stack",
    ),
    "another size": (
        main(stack(), push(element="%v", type="tensor<2xf32>"), push(), parameters="%v: tensor<2xf32>, %x: !f"),
        "'tf.StackPushV2' op has an element of type 'tensor<2xf32>'",
        "its elements are 'tensor<f32>'",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("text", "message", "note"), REFUSALS.values(), ids=REFUSALS)
def test_refusals(text, message, note):
    error, cause = refusal(text)
    assert error.startswith(message)
    assert note in cause
    assert error.partition(" op ")[2] in {found for _, found, _ in rows(text, "stack_refusal")}


def test_the_first_error_is_the_first_that_would_run():
    text = main(call("popper"), stack("%t"), parameters=PARAMETERS) + function("popper", pop())
    assert refusal(text)[0] == "'tf.StackPopV2' op unknown stack"
