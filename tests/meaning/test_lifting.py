"""Before and after lifting or promotion, requests give the same answers and leave the same values in the variables."""

import numpy as np
import pytest
from meaning.sampling import shares
from meaning.variables import LIFTING, PROMOTION, answers_and_values, variable_behaviour, variable_programs
from support import ALIASES, assign, read, variable

import tfacts

LIFT = "tf-resource-op-lifting"
PROMOTE = "tf-promote-resources-to-args"


def outcomes(style, examples, name):
    def check(program):
        try:
            rewritten = tfacts.parse(program.text).rewrite(name, "symbol-dce")
        except tfacts.RewriteRefused as refusal:
            if "would give an invalid module" in str(refusal):
                raise
            return ["refused"]
        text = rewritten.to_mlir()
        assert variable_behaviour(program, text) == variable_behaviour(program, program.text), text
        return [word for word in ("_resource_lifted", "tf.aliasing_output", "!tf_type.resource") if word in text]

    return shares(variable_programs(style), examples, check)


def test_lifting():
    share = outcomes(LIFTING, 25, LIFT)
    assert share["refused"] < 0.3
    assert share["_resource_lifted"] > 0.05


def test_promotion_leaves_no_handle():
    share = outcomes(PROMOTION, 25, f"{PROMOTE}{{nested-handles=true}}")
    assert not share["refused"]
    assert not share["!tf_type.resource"]
    assert share["tf.aliasing_output"] > 0.4


def test_promotion_among_uses_that_it_cannot_lift():
    assert outcomes(LIFTING._replace(layout="functions"), 12, PROMOTE)["refused"] < 0.8


def call(callee, operands, types, result=""):
    attributes = f'f = @{callee}, config = "", config_proto = "", executor_type = ""'
    results = "!f" if result else "()"
    return (
        f'{result and result + " = "}"tf.StatefulPartitionedCall"({operands}) {{{attributes}}} : ({types}) -> {results}'
    )


def branch(then, otherwise, operands, types, result=""):
    attributes = f"then_branch = @{then}, else_branch = @{otherwise}, is_stateless = false"
    return f'{result and result + " = "}"tf.If"(%c, {operands}) {{{attributes}}} : (!b, {types}) -> {"!f" if result else "()"}'


def function(header, *lines):
    return "\n".join([f"func.func private @{header} {{", *lines, "}"])


GET = function("get(%h: !h) -> !f", read("%r", "%h"), "return %r : !f")
STOP = '%stop = "tf.LogicalNot"(%go) : (!b) -> !b'
# Each is some work on %u, %v, %c, %x and %y that gives %out, and the functions that it needs.
HAZARDS = {
    "an update between an assign and a read": (
        [assign("%v", "%x"), '"tf.AssignAddVariableOp"(%v, %y) : (!h, !f) -> ()', read("%out", "%v")],
        [],
    ),
    "a call that sees an overwritten value": (
        [assign("%v", "%x"), "%out = func.call @get(%v) : (!h) -> !f", assign("%v", "%y")],
        [GET],
    ),
    "a read under a launch": (
        [
            assign("%v", "%x"),
            f'%out = "tf_device.launch"() ({{ {read("%r", "%v")}\n tf_device.return %r : !f }})',
            '{device = "/cpu:0"} : () -> !f',
        ],
        [],
    ),
    "a variable that has no value yet": (
        [
            variable("%new", "new"),
            '%is = "tf.VarIsInitializedOp"(%new) : (!h) -> !b',
            '%out = "tf.Cast"(%is) : (!b) -> !f',
        ],
        [],
    ),
    "a variable that a callee finds without a value": (
        [variable("%new", "new"), call("test", "%new", "!h", "%out")],
        [
            function(
                "test(%h: !h) -> !f",
                '%is = "tf.VarIsInitializedOp"(%h) : (!h) -> !b',
                '%r = "tf.Cast"(%is) : (!b) -> !f',
                "return %r : !f",
            )
        ],
    ),
}
# Promotion can remove every handle from these.
LIFTABLE = {
    "a condition that forwards its arguments": (
        [
            '%done = "tf.WhileRegion"(%c) ({ ^bb0(%go: !b): "tf.Yield"(%go, %go) : (!b, !b) -> () }, {',
            f'^bb0(%go: !b): {assign("%v", "%x")}\n {STOP}\n "tf.Yield"(%stop) : (!b) -> ()',
            "}) {is_stateless = false} : (!b) -> !b",
            read("%out", "%v"),
        ],
        [],
    ),
    "an idle handle before a written one": (
        [branch("set", "skip", "%y, %y, %x, %u, %v", "!f, !f, !f, !h, !h"), read("%out", "%v")],
        [
            function("set(%a: !f, %b: !f, %x: !f, %idle: !h, %h: !h)", assign("%h", "%x"), "return"),
            function("skip(%a: !f, %b: !f, %x: !f, %idle: !h, %h: !h)", "return"),
        ],
    ),
    "a shared branch": (
        [
            branch("get", "get", "%u", "!h", "%a"),
            branch("get", "get", "%v", "!h", "%b"),
            '%out = "tf.Sub"(%a, %b) : (!f, !f) -> !f',
        ],
        [GET],
    ),
    "one variable passed twice to a call": (
        [call("both", "%v, %v, %x", "!h, !h, !f", "%out")],
        [function("both(%p: !h, %q: !h, %x: !f) -> !f", assign("%p", "%x"), read("%r", "%q"), "return %r : !f")],
    ),
    "one variable passed twice to a loop": (
        [
            '%r:4 = "tf.While"(%c, %x, %v, %v) {cond = @more, body = @step, is_stateless = false}',
            ": (!b, !f, !h, !h) -> (!b, !f, !h, !h)",
            '%out = "tf.Neg"(%r#1) : (!f) -> !f',
        ],
        [
            function("more(%go: !b, %x: !f, %p: !h, %q: !h) -> !b", "return %go : !b"),
            function(
                "step(%go: !b, %x: !f, %p: !h, %q: !h) -> (!b, !f, !h, !h)",
                *(assign("%q", "%x"), read("%r", "%p"), STOP, "return %stop, %r, %p, %q : !b, !f, !h, !h"),
            ),
        ],
    ),
    "each branch writes another copy of one handle": (
        [branch("left", "right", "%v, %v, %x", "!h, !h, !f"), read("%out", "%v")],
        [
            function("left(%p: !h, %q: !h, %x: !f)", assign("%p", "%x"), "return"),
            function("right(%p: !h, %q: !h, %x: !f)", assign("%q", "%x"), "return"),
        ],
    ),
    "two handles of one variable": (
        [variable("%w", "v"), assign("%v", "%x"), assign("%w", "%y"), read("%out", "%v")],
        [],
    ),
    "a callee with a handle of its own": (
        [assign("%v", "%y"), call("set", "%x", "!f"), read("%out", "%v")],
        [function("set(%x: !f)", variable("%h", "v"), assign("%h", "%x"), "return")],
    ),
    "a deep chain of calls": (
        [assign("%v", "%x"), call("level0", "%v", "!h", "%out")],
        [
            *(
                function(f"level{n}(%h: !h) -> !f", call(f"level{n + 1}", "%h", "!h", "%r"), "return %r : !f")
                for n in range(60)
            ),
            GET.replace("@get", "@level60"),
        ],
    ),
    "accesses that are far apart": (
        [
            *(
                line
                for n in range(90)
                for line in (
                    read(f"%r{n}", "%u" if n % 7 else "%v"),
                    f'%s{n} = "tf.AddV2"(%r{n}, {f"%s{n - 1}" if n else "%x"}) : (!f, !f) -> !f',
                    *(f'%pad{n}_{k} = "tf.Neg"(%x) : (!f) -> !f' for k in range(n % 23)),
                    assign("%v" if n % 40 == 3 else "%u", f"%r{n}" if n % 3 else "%y"),
                )
            ),
            '%out = "tf.Neg"(%s89) : (!f) -> !f',
        ],
        [],
    ),
}


def program(lines, functions, is_cluster):
    work = "\n".join(lines)
    if is_cluster:
        work = f'%last = "tf_device.cluster"() ({{\n{work}\ntf_device.return %out : !f\n}}) : () -> !f'
    main = [variable("%u", "u"), variable("%v", "v"), work, f"return {'%last' if is_cluster else '%out'} : !f"]
    return ALIASES + "\n".join(["func.func @main(%c: !b, %x: !f, %y: !f) -> !f {", *main, "}", *functions])


def observed(text):
    requests = [("main", [np.bool_(c), np.float32(x), np.float32(x + 7)]) for c, x in ((0, 1), (1, 20), (0, 300))]
    return answers_and_values(text, requests, {"u": np.float32(-5), "v": np.float32(-60)})


@pytest.mark.parametrize("case", [*HAZARDS, *LIFTABLE])
def test_lifting_keeps_the_meaning_of(case):
    text = program(*(HAZARDS | LIFTABLE)[case], is_cluster=True)
    assert observed(tfacts.parse(text).rewrite(LIFT).to_mlir()) == observed(text)


@pytest.mark.parametrize("case", LIFTABLE)
def test_promotion_removes_the_handles_of(case):
    text = program(*LIFTABLE[case], is_cluster=False)
    promoted = tfacts.parse(text).rewrite(PROMOTE, "symbol-dce").to_mlir()
    assert "!tf_type.resource" not in promoted
    assert observed(promoted) == observed(text)


@pytest.mark.parametrize("is_region", [False, True], ids=["functions", "regions"])
def test_a_branch_may_change_the_shape_of_a_variable(is_region):
    handle = "tensor<!tf_type.resource<tensor<?xf32>>>"
    grow = f"""%new = "tf.Const"() {{value = dense<1.0> : tensor<3xf32>}} : () -> tensor<3xf32>
               "tf.AssignVariableOp"(%v, %new) : ({handle}, tensor<3xf32>) -> ()"""
    end = '"tf.Yield"() : () -> ()'
    regions = f'"tf.IfRegion"(%c) ({{ {grow}\n {end} }}, {{ {end} }}) {{is_stateless = false}} : (!b) -> ()'
    text = f"""{ALIASES}
        func.func @main(%c: !b, %v: {handle}) {{
          {regions if is_region else branch("grow", "skip", "%v", handle)}
          return
        }}
        {function(f"grow(%v: {handle})", grow, "return")}
        {function(f"skip(%v: {handle})", "return")}"""
    promoted = tfacts.parse(text).rewrite(PROMOTE).to_mlir()
    for condition, value in ((False, [0, 0]), (True, [1, 1, 1])):
        requests = [("main", [np.bool_(condition), "v"])]
        assert answers_and_values(promoted, requests, {"v": np.zeros(2, np.float32)})[1] == {"v": value}
