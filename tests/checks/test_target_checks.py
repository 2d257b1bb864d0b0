"""Each refusal of a pass as a check: on a module that it must report, and on a near miss."""

import graphs
import pytest
from graphs import FLOAT, X, const, floats, node
from support import assign, constant, model, read, variable

import tfacts
from tfacts.checks.catalog import rules
from tfacts.checks.findings import TARGETS

XLA = (
    "unbounded-stack",
    "shapeless-stack",
    "undecomposable-stack",
    "untied-resource-result",
    "write-in-loop-condition",
)


def found(checked, *targets):
    findings = checked.check(targets).findings
    return {each.rule for each in findings if each.rule in XLA or rules()[each.rule].targets != TARGETS}


def stack(name="f", size=4, element="!f"):
    return f"""func.func @{name}(%x: {element}) {{ {constant("%n", size, "!i")}
        %s = "tf.StackV2"(%n) {{elem_type = f32}} : (!i) -> tensor<!tf_type.resource>
        %p = "tf.StackPushV2"(%s, %x) : (tensor<!tf_type.resource>, {element}) -> {element}
        USE\n return }}"""


def unpushed(name="f"):
    return stack(name).replace('StackPushV2"(%s, %x)', 'StackPopV2"(%s)').replace("resource>, !f)", "resource>)")


def branch(second):
    return f"""func.func @choose(%c: !b, %a: !h, %b: !h) -> !f {{
        %h = "tf.IfRegion"(%c) ({{ "tf.Yield"(%a) : (!h) -> () }}, {{ "tf.Yield"({second}) : (!h) -> () }}) : (!b) -> !h
        {read("%v", "%h")}\n return %v : !f }}"""


def loop(in_condition):
    return f"""func.func @loop(%c: !b, %x: !f) {{ {variable("%h", "v")}
        "tf.WhileRegion"() ({{ {in_condition}\n "tf.Yield"(%c) : (!b) -> () }}, {{ "tf.Yield"() : () -> () }}) : () -> ()\n return }}"""


def reference(user):
    return f"""!r = tensor<!tf_type.f32ref>
        func.func @step(%x: !f) {{ %r = "tf.VariableV2"() {{shared_name = "w"}} : () -> !r\n {user}\n return }}"""


def clusters(*ops):
    """Each op is its kind, the index of its operand, and its cluster."""
    islands = []
    for index, (kind, operand, cluster) in enumerate(ops, 1):
        attributes = f'{{_tpu_replicate = "{cluster}"}}' if cluster else ""
        islands.append(
            f'%v{index}, %c{index} = tf_executor.island wraps "tf.{kind}"(%v{operand}) {attributes} : (!f) -> !f'
        )
    return f"func.func @tpu(%v0: !f) {{ tf_executor.graph {{ {' '.join(islands)} }}\n return }}"


@pytest.mark.parametrize(
    ("rule", "broken", "sound"),
    [
        ("unbounded-stack", stack(size=-1), stack()),
        ("shapeless-stack", unpushed(), stack(element="tensor<?xf32>")),
        (
            "undecomposable-stack",
            stack().replace("USE", '"tf.Homemade"(%s) : (tensor<!tf_type.resource>) -> ()'),
            stack(),
        ),
        ("untied-resource-result", branch("%b"), branch("%a")),
        ("write-in-loop-condition", loop(assign("%h", "%x")), loop(read("%v", "%h"))),
        (
            "unconvertible-ref-variable",
            reference('%n = "tf.ApplyGradientDescent"(%r, %x, %x) : (!r, !f, !f) -> !r'),
            reference('%n = "tf.Assign"(%r, %x) : (!r, !f) -> !r'),
        ),
        (
            "cluster-cycle",
            clusters(("Neg", 0, "a"), ("Abs", 1, ""), ("Neg", 2, "a")),
            clusters(("Neg", 0, "a"), ("Abs", 1, ""), ("Neg", 1, "a")),
        ),
        (
            "inconsistent-cluster",
            clusters(("TPUReplicatedInput", 0, ""), ("Neg", 1, "a"), ("Neg", 1, "b")),
            clusters(("TPUReplicatedInput", 0, ""), ("Neg", 1, "a"), ("Neg", 1, "a")),
        ),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_refusal(rule, broken, sound):
    broken, sound = (model(text.replace("USE", "")) for text in (broken, sound))
    assert found(broken, "xla" if rule in XLA else rules()[rule].targets[0]) == {rule}
    assert found(broken, "serving") == found(sound) == set()


def test_all_refusals_are_reported_at_once_and_the_model_is_untouched():
    checked = model((stack("f", size=-1) + unpushed("g") + branch("%b") + loop(assign("%h", "%x"))).replace("USE", ""))
    before = checked.to_mlir()
    assert found(checked) == {"unbounded-stack", "shapeless-stack", "untied-resource-result", "write-in-loop-condition"}
    assert checked.to_mlir() == before


@pytest.mark.parametrize(("device", "expected"), [("nowhere", {"pinned-device", "pass-refused"}), ("/cpu:0", set())])
def test_a_graph_that_cannot_be_legalized(tmp_path, device, expected):
    (tmp_path / "g").write_text(
        const("c") + node("n", "Neg", "c", T=FLOAT).replace("input:", f'device: "{device}" input:')
    )
    assert found(tfacts.load(tmp_path / "g"), "tfrt") == expected


def test_an_unknown_target_is_refused():
    with pytest.raises(tfacts.InputError, match="did you mean 'tfrt'"):
        model(branch("%a")).check(["tfr"])


def v1_loop(start):
    nodes = floats("enter", "Enter", start, frame_name='s: "loop"') + floats(
        "merge", "Merge", "enter", "next", N="i: 2"
    )
    nodes += floats("less", "Less", "merge", "merge") + node("go", "LoopCond", "less")
    nodes += floats("switch", "Switch", "merge", "go") + floats("next", "NextIteration", "switch:1")
    return nodes + floats("y", "Exit", "switch")


@pytest.mark.parametrize(
    ("user", "culprits"),
    [
        (floats("use", "Identity", "w"), []),
        (floats("use", "Mul", "w", "x"), []),
        (floats("set", "Assign", "w", "x") + floats("use", "Neg", "x", "^set"), []),
        (floats("use", "Assign", "w", "x"), []),
        (floats("use", "ApplyGradientDescent", "w", "x", "x"), ["because of ApplyGradientDescent 'use'"]),
    ],
    ids=["read", "operand", "update", "used-update", "optimizer"],
)
def test_a_v1_loop_is_not_blamed_for_a_reference_variable(tmp_path, user, culprits):
    (tmp_path / "g").write_text(X + graphs.reference("w") + user + v1_loop("use"))
    findings = tfacts.load(tmp_path / "g", inputs=["x"], outputs=["y"]).check(["tfrt"]).findings
    blocked = [finding for finding in findings if finding.rule == "unconvertible-ref-variable"]
    assert [step.text for finding in blocked for step in finding.path[:-1]] == culprits
