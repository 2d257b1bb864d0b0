"""tests/meaning/test_v1_graphs.py shows that the answers stay the same. These tests are of the form of the result, and of the notes."""

import re

import pytest
from support import functions, model, rows

PASS = "tf-executor-functionalize-control-flow"
FLATTEN = "tf-executor-to-functional-conversion"
CONTROL = "!tf_executor.control"
REFERENCE = "tensor<!tf_type.f32ref>"


def graph(*nodes, fetch="%y#0 : !f", result="!f"):
    lines = "\n".join(nodes)
    return f"""func.func @main(%x: !f, %p: !b, %q: !b) -> {result} {{
        %out = tf_executor.graph {{ {lines}\n tf_executor.fetch {fetch} }}
        return %out : {result} }}"""


def op(name, kind, *operands, after="", types=None, gives="!f", attributes=""):
    signature = f"({types or ', '.join(['!f'] * len(operands))}) -> ({gives})"
    inner = f'"tf.{kind}"({", ".join(operands)}) {{{attributes}}} : {signature}'
    return f"%{name}:{1 + bool(gives)} = tf_executor.island{after and f'({after})'} wraps {inner}"


def switch(name, value, predicate="%p", type="!f", attributes=""):
    return f"%{name}:3 = tf_executor.Switch {value}, {predicate} : {type} {{{attributes}}}"


def merge(name, *values, type="!f"):
    return f"%{name}:3 = tf_executor.Merge {', '.join(values)} : ({', '.join([type] * len(values))}) -> ({type}, !i, {CONTROL})"


def enter(name, value, how="", type="!f"):
    return f'%{name}:2 = tf_executor.Enter {value} frame "loop" {how} : {type}'


def branch(name, value, predicate="%p", attributes=""):
    start = switch(f"{name}_s", value, predicate, attributes=attributes)
    return "\n".join(
        [
            start,
            op(f"{name}_t", "Tanh", f"%{name}_s#1", attributes=attributes),
            merge(name, f"%{name}_s#0", f"%{name}_t#0"),
        ]
    )


def loop(*, start="%x", condition=(), body=(), tested="%m#0", next="%s#1", type="!f", attributes=""):
    """It gives `%y#0`."""
    return "\n".join(
        [
            enter("e", start, type=type),
            f"%n:3 = tf_executor.NextIteration.Source : {type}",
            merge("m", "%e#0", "%n#0", type=type),
            *condition,
            op("more", "IsFinite", tested, types=type, gives="!b", attributes=attributes),
            f"%c:2 = tf_executor.LoopCond %more#0 : !b {{{attributes}}}",
            switch("s", "%m#0", "%c#0", type, attributes),
            *body,
            f"tf_executor.NextIteration.Sink[%n#1] {next} : {type}",
            f"%y:2 = tf_executor.Exit %s#0 : {type}",
        ]
    )


def variable(name='shared_name = "v"'):
    return op("v", "VariableV2", gives=REFERENCE, attributes=f"shape = #tf_type.shape<>{name and ', '}{name}")


def flat(text, *passes):
    rewritten = model(text).rewrite(PASS, FLATTEN, *passes)
    assert not rewritten.diagnostics
    return functions(rewritten)


def test_the_merges_of_a_branch_share_one_if():
    text = graph(branch("a", "%x"), merge("b", "%a_t#0", "%a_s#0"), op("y", "Sub", "%a#0", "%b#0"))
    assert flat(text) == {"main": ["tf.If", "tf.Sub"], "main_if_0_else": [], "main_if_0_then": ["tf.Tanh"]}
    assert rows(text, "in_v1_side") and {side for *_, side in rows(text, "in_v1_side")} == {1}


def test_an_op_stays_with_its_own_branch_when_a_predicate_is_tested_again():
    early = [switch("s", "%x"), op("early", "Neg", "%s#1")]
    second = [switch("t", "%a#0"), op("late", "Mul", "%early#0", "%t#1"), merge("y", "%t#0", "%late#0")]
    found = flat(graph(*early, branch("a", "%x"), *second))
    assert (found["main_if_0_then"], found["main_if_1_then"]) == (["tf.Tanh"], ["tf.Neg", "tf.Mul"])


def test_a_gradient_gets_the_values_of_its_branch_as_further_results():
    gradient = [switch("t", "%a#0"), op("g", "TanhGrad", "%a_t#0", "%t#1"), merge("y", "%t#0", "%g#0")]
    found = flat(graph(branch("a", "%x"), *gradient))
    assert (found["main_if_0_else"], found["main_if_1_then"]) == (["tf.FakeParam"], ["tf.TanhGrad"])


def test_inference_ignores_the_stand_in():
    gradient = [
        switch("t", "%a#0"),
        op("g", "Mul", "%wide#0", "%t#1", types="tensor<*xf32>, !f"),
        merge("y", "%t#0", "%g#0"),
    ]
    forward = [
        switch("s", "%x"),
        op("wide", "Neg", "%s#1", gives="tensor<*xf32>"),
        op("b", "Neg", "%wide#0", types="tensor<*xf32>"),
    ]
    text = (
        model(graph(*forward, merge("a", "%s#0", "%b#0"), *gradient))
        .rewrite(PASS, FLATTEN, "tf-shape-inference")
        .to_mlir()
    )
    assert re.search(r'"tf.If".*-> \(tensor<f32>, tensor<f32>\)', text)


def test_a_switch_with_many_outputs_becomes_a_case():
    index = op("i", "Cast", "%x", gives="!i")
    text = graph(
        index,
        "%s:4 = tf_executor._SwitchN %x, %i#0 of 3 : !f",
        op("t", "Neg", "%s#1"),
        merge("y", "%s#2", "%t#0", "%s#0"),
    )
    assert flat(text) == {
        "main": ["tf.Cast", "tf.Case"],
        "main_case_0_0": [],
        "main_case_0_1": ["tf.Neg"],
        "main_case_0_2": [],
    }


@pytest.mark.parametrize(("constant", "converts"), [("true", True), ("false", False)])
def test_a_branch_may_have_lost_the_side_that_a_constant_rules_out(constant, converts):
    flag = op("flag", "Const", gives="!b", attributes=f"value = dense<{constant}> : !b")
    text = graph(flag, switch("s", "%x", "%flag#0"), op("t", "Neg", "%s#1"), merge("y", "%t#0"))
    assert bool(rows(text, "structured_graph")) == converts
    assert not converts or flat(text) == {"main": ["tf.Const", "tf.Neg"]}


def test_a_loop_keeps_an_effect_that_only_a_control_edge_holds_and_drops_one_that_nothing_does():
    body = [
        op("held", "Print", "%s#1"),
        op("loose", "Assert", "%s#1", gives=""),
        "%sync = tf_executor.ControlTrigger %held#1",
    ]
    text = graph(loop(body=body, next="%s#1, %sync"))
    assert flat(text, "tf-executor-graph-pruning")["main_while_0_body"] == ["tf.Print"]
    assert "is_stateless = false" in model(text).rewrite(PASS).to_mlir()
    assert len(rows(text, "v1_loop_variable")) == 1


@pytest.mark.parametrize(("mark", "loops"), [('_pivot_for_cluster = "c"', 1), ("", 0)])
def test_the_trigger_of_a_loop_may_wait_for_the_pivot_of_its_cluster(mark, loops):
    body = [op("held", "Print", "%s#1"), "%sync = tf_executor.ControlTrigger %pivot, %held#1"]
    text = graph(op("pivot", "NoOp", gives="", attributes=mark), loop(body=body, next="%s#1, %sync"))
    assert model(text).rewrite(PASS).to_mlir().count('"tf.While"') == loops


def test_a_condition_whose_value_the_body_uses_runs_before_the_loop_and_after_each_iteration():
    text = graph(
        loop(condition=[op("h", "Neg", "%m#0")], tested="%h#0", body=[op("b", "Mul", "%s#1", "%h#0")], next="%b#0")
    )
    assert flat(text, "inline", "symbol-dce") == {
        "main": ["tf.Neg", "tf.IsFinite", "tf.While"],
        "main_while_0_cond": [],
        "main_while_0_body": ["tf.Mul", "tf.Neg", "tf.IsFinite"],
    }


@pytest.mark.parametrize(("type", "may_change"), [("!f", False), ("tensor<*xf32>", True)])
def test_a_loop_says_whether_its_shapes_may_change(type, may_change):
    nodes = op("w", "Neg", "%x", gives=type), loop(start="%w#0", type=type)
    assert (
        "shape_invariant" in model(graph(*nodes, fetch=f"%y#0 : {type}", result=type)).rewrite(PASS).to_mlir()
    ) == may_change


def test_a_fetch_keeps_its_type():
    text = graph(
        f"%y:3 = tf_executor.Merge %x : (!f) -> (tensor<*xf32>, !i, {CONTROL})",
        fetch="%y#0 : tensor<*xf32>",
        result="tensor<*xf32>",
    )
    assert flat(text) == {"main": ["tf.Identity"]}


def test_new_functions_take_free_names():
    assert "main_if_1_then" in flat(graph(branch("y", "%x")) + "\nfunc.func private @main_if_0_else()")


def test_new_ops_join_the_cluster_of_their_nodes_and_of_no_other():
    tag = '_tpu_replicate = "c"'
    text = (
        model(
            graph(
                branch("a", "%x", attributes=tag),
                branch("b", "%x"),
                op("z", "Mul", "%a#0", "%b#0"),
                loop(start="%z#0", attributes=tag),
            )
        )
        .rewrite(PASS)
        .to_mlir()
    )
    tagged = [(name, tag in rest) for name, rest in re.findall(r'"tf\.(If|While)"(.*)', text)]
    assert tagged == [("If", True), ("If", False), ("While", True)]


def updating_loop(update="AssignAdd", attributes="", name='shared_name = "v"'):
    """The body updates a reference variable, and then uses a snapshot from before the loop."""
    before = [
        variable(name),
        op("read", "Identity", "%v#0", types=REFERENCE),
        enter("r", "%v#0", "constant", REFERENCE),
        enter("k", "%read#0", "constant"),
    ]
    assigned = op("u", update, "%r#0", "%s#1", types=f"{REFERENCE}, !f", gives=REFERENCE, attributes=attributes)
    return graph(*before, loop(body=[assigned, op("b", "Neg", "%k#0", after="%u#1")], next="%b#0"))


def test_a_snapshot_of_a_reference_variable_is_read_again_after_an_update_in_a_loop():
    body = flat(updating_loop(), "tfrt-convert-ref-variables")["main_while_0_body"]
    assert body == ["tf.VarHandleOp", "tf.AssignAddVariableOp", "tf.ReadVariableOp", "tf.Neg"]


def state_of_a_loop(assigned):
    """A loop starts from a snapshot. Then the variable is assigned, and after that the loop's result is used."""
    before = [variable(), op("read", "Identity", "%v#0", types=REFERENCE), loop(start="%read#0")]
    update = op("u", "Assign", "%v#0", assigned, after="%y#1", types=f"{REFERENCE}, !f", gives=REFERENCE)
    return graph(*before, update, op("z", "Neg", "%y#0", after="%u#1"), fetch="%z#0 : !f")


def test_a_loop_may_store_its_state_in_the_variable_that_it_started_from():
    assert "tf.AssignVariableOp" in flat(state_of_a_loop("%y#0"), "tfrt-convert-ref-variables")["main"]


def test_hoisting_leaves_what_may_fail_in_its_branch_and_a_variable_that_a_loop_updates():
    constant = op("k", "Const", after="%t#1", attributes="value = dense<1.0> : !f")
    side = [
        switch("s", "%x"),
        op("t", "Identity", "%s#1"),
        constant,
        op("check", "CheckNumerics", "%k#0", attributes='message = ""'),
    ]
    hoist = "tfrt-lower-tf-savedmodel{hoist-invariant-ops=true interprocedural=true speculative=false}"
    assert "tf.CheckNumerics" in flat(graph(*side, merge("y", "%s#0", "%check#0")), hoist)["main_if_0_then"]
    assert "tf.ReadVariableOp" not in flat(updating_loop(), "tfrt-convert-ref-variables", hoist)["_tfrt_resource_init"]


def test_a_graph_without_v1_control_flow_is_untouched():
    plain = model(graph(op("unused", "Neg", "%x"), op("y", "Neg", "%x")))
    assert plain.rewrite(PASS).to_mlir() == plain.to_mlir()


REFUSED = {
    "dead-fetch": (graph(switch("y", "%x")), "fetch' takes a value that may be dead"),
    "race": (graph(switch("s", "%x"), merge("y", "%s#1", "%x")), "Merge' does not take one value from each side"),
    "two-predicates": (graph(switch("s", "%x"), switch("t", "%x", "%q"), merge("y", "%s#0", "%t#1")), "from each side"),
    "both-sides": (graph(switch("s", "%x"), op("y", "Mul", "%s#0", "%s#1")), "has inputs from different branches"),
    "no-enter": (
        graph(op("o", "Neg", "%x"), loop(body=[op("b", "Mul", "%s#1", "%o#0")], next="%b#0")),
        "different branches or loops",
    ),
    "fetch-in-loop": (graph(loop(), fetch="%m#0 : !f"), "takes something from inside a loop"),
    "stalls": (graph(loop(body=[switch("t", "%s#1")], next="%t#1")), "does not run exactly when the body"),
    "first-iteration": (graph(loop(tested="%e#0")), "uses a value that only some iterations have"),
    "no-loop-cond": (graph(enter("e", "%x", "constant"), "%y:2 = tf_executor.Exit %e#0 : !f"), "exactly one LoopCond"),
    "stray-exit": (graph("%y:2 = tf_executor.Exit %x : !f"), "does not run exactly when its loop ends"),
    "own-exit": (graph(loop(), enter("late", "%y#0", "constant")), "depends on an Exit of a loop that waits for it"),
    "malformed": (
        graph(f'%y:3 = "tf_executor.Switch"(%x, %p, %p) : (!f, !b, !b) -> (!f, !f, {CONTROL})'),
        "right numbers of operands",
    ),
    "view": (state_of_a_loop("%x"), "may see an update of a reference variable through an earlier Merge"),
    "unnamed": (updating_loop(name=""), "not always to one variable with a shared_name"),
    "reshaped": (updating_loop("Assign", "validate_shape = false"), "changes the shape of a reference variable"),
}


@pytest.mark.parametrize(("text", "reason"), REFUSED.values(), ids=REFUSED)
def test_what_has_no_functional_meaning_stays_with_a_note(text, reason):
    rewritten = model(text).rewrite(PASS)
    assert rewritten.to_mlir() == model(text).to_mlir()
    (note,) = rewritten.diagnostics
    assert note.severity == "note"
    assert reason in note.message


def test_one_graph_that_stays_does_not_hold_back_another():
    text = graph(switch("y", "%x")) + "\n" + graph(branch("y", "%x")).replace("@main", "@other")
    assert set(functions(model(text).rewrite(PASS))) == {"main", "other", "other_if_0_else", "other_if_0_then"}
