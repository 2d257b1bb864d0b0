import re

import pytest
from support import ALIASES, assign, constant, functions, model, read, rows, variable

import tfacts

CLUSTERS = "tf-resource-op-lifting-cleanup"
FUNCTIONS = CLUSTERS + "{scope=functions}"
LOCAL = '%h3 = "tf.MlirLocalVarOp"() : () -> !h'
ANONYMOUS = variable("%h3", "cd2c89b7-88b7-44c8-ad83-06c2a9158347")
SHORT = {"tensor<!tf_type.resource<tensor<f32>>>": "!h", "tensor<f32>": "!f", "tensor<i1>": "!b", "tensor<i32>": "!i"}


def function(name, arguments, returned, *ops, visibility="private"):
    """Arguments and returned values are typed by their first letter: `%h1` is a handle."""
    parameters = ", ".join(f"{value}: !{value[1]}" for value in arguments.split())
    values, types = typed(returned)
    body = "\n".join([*ops, f"return {values} : {types}" if values else "return"])
    return f"func.func {visibility} @{name}({parameters}) -> ({types}) {{\n{body}\n}}\n"


def typed(values):
    return ", ".join(values.split()), ", ".join(f"!{value[1]}" for value in values.split())


def op(results, name, operands, attributes="", *regions):
    (defined, result_types), (used, operand_types) = typed(results), typed(operands)
    nested = f"({', '.join('{' + region + '}' for region in regions)})" if regions else ""
    head = f'{defined and defined + " ="} "{name}"({used})'
    return f"{head} {nested} {{{attributes}}} : ({operand_types}) -> ({result_types})"


def main(*ops, returned=""):
    return function("main", "%b %h %h2 %f %i", returned, *ops, visibility="")


def if_(results, operands, then="yes", otherwise="no"):
    return op(
        results, "tf.If", f"%b {operands}", f"then_branch = @{then}, else_branch = @{otherwise}, is_stateless = false"
    )


def while_(results, operands):
    return op(results, "tf.While", operands, "cond = @test, body = @step, is_stateless = false")


def region(yielded, *ops, arguments="", terminator="tf.Yield"):
    header = f"^bb0({', '.join(f'{value}: !{value[1]}' for value in arguments.split())}):" if arguments else ""
    return "\n".join([header, *ops, op("", terminator, yielded)])


def cluster(results, yielded, *ops):
    return op(results, "tf_device.cluster", "", "", region(yielded, *ops, terminator="tf_device.return"))


def if_region(results, *regions):
    return op(results, "tf.IfRegion", "%b", "is_stateless = false", *regions)


def while_region(results, operands, *regions):
    return op(results, "tf.WhileRegion", operands, "is_stateless = false", *regions)


def cleaned(text, scope=FUNCTIONS):
    printed = model(text).rewrite(scope).to_mlir()
    for long, short in SHORT.items():
        printed = printed.replace(long, short)
    return printed


def signatures(text, scope=FUNCTIONS):
    found = re.findall(r"func\.func (?:private )?@(\w+)(.*) \{", cleaned(text, scope))
    return {name: re.sub(r"%arg\d+: ", "", rest) for name, rest in found if name != "main"}


def ops(text, scope=FUNCTIONS):
    return functions(model(text).rewrite(scope))


def refusal(text):
    with pytest.raises(tfacts.RewriteRefused) as raised:
        model(text).rewrite(FUNCTIONS)
    error, note = raised.value.diagnostics
    return error.message, (ALIASES + text).splitlines()[int(note.place.split(":")[1]) - 1]


RETURN_HANDLE = function("yes", "%h", "%h") + function("no", "%h", "%h")
READ_BOTH = "".join(function(name, "%h %f", "%h %f2", read("%f2", "%h")) for name in ("yes", "no"))
GO = constant("%b1", "true", "!b")


def test_pass_through_ops_go_and_a_cast_of_data_stays():
    text = main(
        op("%h3", "tf.Cast", "%h"),
        op("%h4 %f1", "tf.IdentityN", "%h3 %f"),
        op("%f2", "tf.Identity", "%f1"),
        op("%i1", "tf.Cast", "%f2"),
        returned="%h4 %i1",
    )
    assert '"tf.Cast"(%arg3)' in cleaned(text)
    assert "return %arg1, %0" in cleaned(text)
    assert rows(text, "pass_through", [FUNCTIONS]) == {"tf.Cast", "tf.IdentityN", "tf.Identity"}


def test_by_default_only_clusters_and_their_callees_are_cleaned():
    copy = op("%f1", "tf.Identity", "%f")
    text = main(copy, cluster("", "", op("%f2", "tf.Identity", "%f"), op("%f3", "tf.LegacyCall", "%f2", "f = @inner")))
    text += function("inner", "%f", "%f1", copy) + function("apart", "%f", "%f1", copy)
    found = ops(text, CLUSTERS)
    assert (found["main"].count("tf.Identity"), found["inner"], found["apart"]) == (1, [], ["tf.Identity"])


def test_users_that_need_the_exact_type_get_a_cast():
    text = """
    func.func @main(%x: !f) -> tensor<*xf32> {
      %wide = "tf.Identity"(%x) : (!f) -> tensor<*xf32>
      func.call @declared(%wide) : (tensor<*xf32>) -> ()
      "tf.Neg"(%wide) : (tensor<*xf32>) -> tensor<*xf32>
      return %wide : tensor<*xf32>
    }
    func.func private @declared(tensor<*xf32>)"""
    assert ops(text)["main"] == ["tf.Cast", "tf.Neg", "tf.Cast"]
    assert '"tf.Neg"(%arg0)' in cleaned(text)


def test_a_read_of_a_reference_that_is_assigned_stays():
    text = """
    func.func @main(%x: !f) -> !f {
      %v = "tf.VariableV2"() {shape = #tf_type.shape<>} : () -> tensor<!tf_type.f32ref>
      %old = "tf.Identity"(%v) : (tensor<!tf_type.f32ref>) -> !f
      "tf.Assign"(%v, %x) : (tensor<!tf_type.f32ref>, !f) -> tensor<!tf_type.f32ref>
      %y = "tf.Neg"(%old) : (!f) -> !f
      return %y : !f
    }"""
    assert "tf.Identity" in ops(text)["main"]


@pytest.mark.parametrize("local", [LOCAL, ANONYMOUS])
def test_a_local_variable_that_is_never_read_goes(local):
    writes = [op("%h4", "tf.Identity", "%h3"), assign("%h4", "%f"), op("", "tf.DestroyResourceOp", "%h3")]
    assert ops(main(local, *writes))["main"] == []
    assert len(rows(main(local, *writes), "dead_local_variable", [FUNCTIONS])) == 1
    assert len(ops(main(local, *writes, read("%f1", "%h3")))["main"]) == 4
    assert len(ops(main(local, *writes, returned="%h4"))["main"]) == 3


def test_a_named_variable_stays():
    assert len(ops(main(variable("%v", "v"), assign("%v", "%f")))["main"]) == 2


def test_a_local_variable_dies_with_the_argument_that_took_it():
    text = main(LOCAL, assign("%h3", "%f"), if_("%h4", "%h3")) + RETURN_HANDLE
    assert ops(text)["main"] == ["tf.If"]


def test_branches_lose_tied_results_and_unused_arguments():
    text = main(cluster("%f3", "%f2", if_("%h3 %f1", "%h %f"), assign("%h3", "%f1"), read("%f2", "%h3"))) + READ_BOTH
    assert signatures(text, CLUSTERS) == {"yes": "(!h) -> !f", "no": "(!h) -> !f"}
    assert '"tf.ReadVariableOp"(%arg1)' in cleaned(text, CLUSTERS)
    assert [row[:2] for row in rows(text, "tied_result")] == [("tf.If", 0)]
    assert rows(text, "dead_result") == {("tf.If", 0)}
    assert rows(text, "dead_argument") == {("tf.If", 1)}


def test_branches_without_a_resource_result_are_not_narrowed():
    text = main(if_("%f1", "%h %f")) + function("yes", "%h %f", "%f") + function("no", "%h %f", "%f")
    assert signatures(text) == {"yes": "(!h, !f) -> !f", "no": "(!h, !f) -> !f"}


def test_argument_attributes_follow_their_arguments():
    text = main(if_("%h3", "%f %h")) + function("no", "%f %h", "%h")
    text += function("yes", "%f %h", "%h", read("%f1", "%h")).replace("%h: !h", "%h: !h {tf.mark}")
    assert signatures(text)["yes"] == "(!h {tf.mark})"


def test_shared_branches_are_copied_and_the_last_user_keeps_the_original():
    text = main(if_("%h3 %f1", "%h %f"), if_("%h4 %f2", "%h %f"), returned="%f2") + READ_BOTH
    assert signatures(text) == {"yes": "(!h) -> !f", "no": "(!h) -> !f", "yes_lifted": "(!h)", "no_lifted": "(!h)"}
    assert {row[2] for row in rows(text, "function_to_unshare", [FUNCTIONS])} == {"several branches or loops share it"}


def test_one_function_as_every_branch():
    case = op("%h3", "tf.Case", "%i %h", "branches = [@yes, @yes, @yes], is_stateless = false")
    assert "[@yes_lifted, @yes_lifted_0, @yes]" in cleaned(main(case) + RETURN_HANDLE)
    assert "else_branch = @yes_lifted," in cleaned(main(if_("%h3", "%h", "yes", "yes")) + RETURN_HANDLE)


def test_public_and_called_functions_keep_their_signatures():
    text = main(if_("%h3", "%h"), op("%h4", "tf.LegacyCall", "%h", "f = @no"))
    text += function("yes", "%h", "%h", visibility="") + function("no", "%h", "%h") + function("no_lifted", "%f", "")
    expected = {"yes": "(!h) -> !h", "no": "(!h) -> !h", "no_lifted": "(!f)", "yes_lifted": "()", "no_lifted_0": "()"}
    assert signatures(text) == expected
    reasons = {row[2] for row in rows(text, "function_to_unshare", [FUNCTIONS])}
    assert reasons == {"it is public", "something else refers to it"}


def test_a_recursive_branch_is_narrowed():
    text = main(if_("%h3", "%h %b")) + function("yes", "%h %b", "%h1", if_("%h1", "%h %b"))
    text += function("no", "%h %b", "%h", read("%f", "%h"))
    assert set(signatures(text).values()) == {"(!h, !b)"}


def test_a_branch_with_several_blocks():
    text = main(if_("%h3", "%h %f")) + function("no", "%h %f", "%h")
    text += """func.func private @yes(%h: !h, %f: !f) -> !h {
      %c = arith.constant true
      cf.cond_br %c, ^left, ^right
    ^left:
      return %h : !h
    ^right:
      %same = "tf.Identity"(%h) : (!h) -> !h
      return %same : !h
    }"""
    assert signatures(text) == {"yes": "()", "no": "()"}


def test_deep_call_chains_and_shared_trees():
    def level(n):
        calls = [op(f"%f{k}", "tf.PartitionedCall", "%f", f"f = @level{n + 1}") for k in (1, 2)]
        return function(f"level{n}", "%f", "%f2", *calls)

    text = main(cluster("", "", op("%f1", "tf.PartitionedCall", "%f", "f = @level0"))) + "".join(
        map(level, range(1200))
    )
    text += function("level1200", "%f", "%f1", op("%f1", "tf.Identity", "%f"))
    assert ops(text, CLUSTERS)["level1200"] == []


@pytest.mark.parametrize(
    ("condition", "step", "returned", "kept"),
    [
        ([], [], "", "(!b) -> !b"),
        ([], [], "%f1", "(!b, !f) -> (!b, !f)"),
        ([read("%f2", "%h")], [], "", "(!b, !h) -> (!b, !h)"),
        ([], [assign("%h", "%f")], "", "(!b, !h, !f) -> (!b, !h, !f)"),
    ],
)
def test_a_loop_drops_what_it_only_carries(condition, step, returned, kept):
    text = main(while_("%b1 %h3 %f1", "%b %h %f"), returned=returned)
    text += function("test", "%b %h %f", "%b", *condition) + function("step", "%b %h %f", "%b %h %f", *step)
    assert signatures(text)["step"] == kept


def test_a_loop_keeps_values_that_change_places():
    text = main(while_("%h3 %f1 %f2", "%h %f %f")) + function("test", "%h %f %f2", "%b1", GO)
    assert signatures(text + function("step", "%h %f %f2", "%h %f2 %f"))["step"] == "(!f, !f) -> (!f, !f)"


def test_a_declared_condition_keeps_every_loop_value():
    text = main(while_("%h3", "%h")) + "func.func private @test(!h) -> !b\n" + function("step", "%h", "%h")
    assert signatures(text) == {"step": "(!h) -> !h"}


@pytest.mark.parametrize("scope", [CLUSTERS, FUNCTIONS])
def test_regions_are_tied_through_an_outer_identity(scope):
    choice = if_region("%h4 %f1", region("%h %f"), region("%h3 %f"))
    text = cleaned(main(op("%h3", "tf.Identity", "%h"), cluster("", "", choice, read("%f2", "%h4"))), scope)
    assert '"tf.ReadVariableOp"(%arg1)' in text
    assert text.count('"tf.Yield"() ') == 2


def test_a_cluster_keeps_the_result_that_it_makes():
    text = cleaned(main(cluster("%h3 %h4", "%h %h5", variable("%h5", "v")), returned="%h3 %h4"), CLUSTERS)
    assert "tf_device.return %1 : !h" in text
    assert "return %arg1, %0" in text


@pytest.mark.parametrize(("condition", "step"), [("%b", "%h5"), ("%b %f5 %h5", "%h")])
def test_a_resource_leaves_a_region_loop(condition, step):
    test, body = region(condition, arguments="%f5 %h5"), region(f"%f6 {step}", read("%f6", "%h5"), arguments="%f5 %h5")
    text = cleaned(main(while_region("%f1 %h3", "%f %h", test, body), returned="%h3"))
    assert '"tf.WhileRegion"(%arg3)' in text
    assert '"tf.ReadVariableOp"(%arg1)' in text
    assert "return %arg1" in text


TWO_HANDLES = function("test", "%h %h2", "%b1", GO)
UNTIED = {
    "'tf.If' op result #0 not tied to function argument for branch @no": (
        main(if_("%h3", "%h")) + function("yes", "%h", "%h") + function("no", "%h", "%h9", variable("%h9", "v")),
        "return %h9",
    ),
    "'tf.If' op result #0 not tied to function argument for branch @yes": (
        main(if_("%h3", "%h")) + "func.func private @yes(!h) -> !h\n" + function("no", "%h", "%h"),
        "@yes",
    ),
    "result #0 is not tied to the same argument across all branches": (
        main(if_("%h3", "%h %h2")) + function("yes", "%h %h9", "%h") + function("no", "%h %h9", "%h9"),
        "return %h9",
    ),
    "'tf.While' op Result #0 is tied to argument #1": (
        main(while_("%h3 %h4", "%h %h2")) + TWO_HANDLES + function("step", "%h %h9", "%h9 %h"),
        "return %h9",
    ),
    "Result #0 not tied to the same capture across all regions": (
        main(if_region("%h3", region("%h"), region("%h2"))),
        '"tf.Yield"(%h2)',
    ),
    "'tf.WhileRegion' op Result #1 is not tied to arg #1 of the body": (
        main(
            while_region("%h3 %h4", "%h %h2", region("%b", arguments="%h5 %h6"), region("%h6 %h5", arguments="%h5 %h6"))
        ),
        '"tf.Yield"(%h6, %h5)',
    ),
    "'tf.WhileRegion' op Result #0 is not tied to arg #0 of the condition": (
        main(while_region("%h3", "%h", region("%b %h2", arguments="%h5"), region("%h5", arguments="%h5"))),
        '"tf.Yield"(%b, %h2)',
    ),
}


@pytest.mark.parametrize("message", UNTIED)
def test_an_untied_result_is_refused(message):
    text, cause = UNTIED[message]
    found, line = refusal(text)
    assert found == message
    assert cause in line
    assert message in {row[3] for row in rows(text, "untied_result", [FUNCTIONS])}


def test_the_innermost_fault_is_reported():
    inner = if_region("%h1", region("%h"), region("%h2"))
    text = (
        main(if_("%h3", "%h %h2 %b")) + function("yes", "%h %h2 %b", "%h1", inner) + function("no", "%h %h2 %b", "%h2")
    )
    assert refusal(text)[0] == "Result #0 not tied to the same capture across all regions"


STORE = op("", "tf.StatefulPartitionedCall", "%h %f", "f = @store")


@pytest.mark.parametrize("write", [assign("%h", "%f"), STORE])
@pytest.mark.parametrize("name", ["tf.While", "tf.WhileRegion"])
def test_a_write_in_a_condition_is_refused(name, write):
    if name == "tf.While":
        text = main(while_("%h3 %f1", "%h %f")) + function("test", "%h %f", "%b1", write, GO)
        text += function("step", "%h %f", "%h %f")
    else:
        text = main(while_region("", "", region("%b", write), region("")))
    text += function("store", "%h %f", "", assign("%h", "%f"))
    message, line = refusal(text)
    assert message == f"'{name}' op found resource write in loop condition."
    assert "tf.AssignVariableOp" in line
    assert rows(text, "write_in_condition", [FUNCTIONS]) == {(name, "tf.AssignVariableOp")}


def test_a_condition_region_may_write_a_dead_local_variable():
    text = main(while_region("", "", region("%b", LOCAL, assign("%h3", "%f")), region("")))
    assert "tf.AssignVariableOp" not in ops(text)["main"]
