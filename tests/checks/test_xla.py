"""What XLA compiles, and the kernels, constants and types that it needs."""

import pytest
from faulty_nodes import FLOATS, NO_KERNEL, answer, as_function, branch, cast, load, placed, verdicts, with_attribute
from graphs import FLOAT, INT, STRING, X, call, const, floats, meta_graph, node, reference, save, signature
from support import constant, model, read, variable

import tfacts
from tfacts.datalog.engine.costs import profiled

PARSED = floats("text", "AsString", "x") + node("n", "StringToNumber", "text")
RANDOM = f"""{constant("%shape", "", "tensor<0xi32>")} {constant("%nine", 9, "!i")}
    %random = "tf.RandomUniformInt"(%shape, %one, %nine) : (tensor<0xi32>, !i, !i) -> !i"""
DIGITS = '%text = "tf.AsString"(%n) : (!i) -> tensor<!tf_type.string>\n %y = "tf.StringLength"(%text) : (tensor<!tf_type.string>) -> !i'
NO_KERNELS = {("missing-xla-kernel", "op")}


def causes(checked, *targets):
    findings = checked.check(targets).findings
    return {(each.rule, each.cause) for each in findings if "xla" in each.rule or each.rule == "latent-fault"}


def function(body, head="@main", attributes=""):
    """From `%n` to `%y`."""
    return (
        f"""func.func {head}(%n: !i) -> !i {attributes} {{ {constant("%one", 1, "!i")}\n {body}\n return %y : !i }}\n"""
    )


def ramp(size, result="%y"):
    return f"""{result}_ramp = "tf.Range"(%one, {size}, %one) : (!i, !i, !i) -> tensor<?xi32>
        {result} = "tf.Size"({result}_ramp) : (tensor<?xi32>) -> !i"""


def calling(callee, given="%n", result="%y", attributes=""):
    return f'{result} = "tf.StatefulPartitionedCall"({given}) {{f = @{callee}{attributes}}} : (!i) -> !i\n'


# Scope


def test_a_signature_is_compiled_only_if_the_target_is_named(tmp_path):
    for checked in (model(function(DIGITS)), load(tmp_path, placed(PARSED, "needed"))):
        assert causes(checked) == causes(checked, "serving") == set()
        assert causes(checked, "xla") == causes(checked, "serving", "xla") == NO_KERNELS


@pytest.mark.parametrize(
    "text",
    [
        function(calling("f", attributes=", _XlaMustCompile = true")),
        function(calling("f", attributes=', _xla_compile_device_type = "CPU"')),
        function(calling("f"), attributes="attributes {tf._XlaMustCompile = true}"),
        function('%y = "tf.XlaLaunch"(%n) {function = @f, operandSegmentSizes = array<i32: 0, 1, 0>} : (!i) -> !i'),
    ],
    ids=["call", "device", "entry", "launch"],
)
def test_each_mark_is_checked_by_default(text):
    assert causes(model(text + function(DIGITS, "private @f"))) == NO_KERNELS | {("needs-xla", "compiles")}


def test_why_takes_the_target_xla_if_nothing_is_marked(tmp_path):
    plain, marked = load(tmp_path / "a", placed(PARSED, "needed")), load(tmp_path / "b", placed(PARSED, "compiled"))
    assert str(plain.explain("missing-xla-kernel")).rstrip().endswith(", for the target xla.")
    assert "for the target" not in str(marked.explain("missing-xla-kernel"))


def test_what_is_compiled_needs_no_kernel_of_a_cpu(tmp_path):
    checked = load(tmp_path, placed(NO_KERNEL, "needed"))
    assert checked.check("xla").findings == ()
    assert [each.rule for each in checked.check(["serving", "xla"]).findings] == ["missing-kernel"]


def test_a_call_that_a_request_may_avoid_gets_a_warning(tmp_path):
    marked = as_function("f", with_attribute(call("n", "g", {"x": FLOAT}), "_XlaMustCompile"))
    graph = marked + as_function("g", PARSED) + branch("c", "f", is_lowered=False) + answer("c")
    assert set(verdicts(tmp_path, graph)) == {("latent-fault", "warning")}


def test_a_finding_names_the_signatures_of_a_pool(tmp_path):
    outputs = {f"s{number}": "x:0" if number else "n:0" for number in range(20)}
    signatures = "".join(signature(name, {"x": "x:0"}, {"y": tensor}) for name, tensor in outputs.items())
    report = tfacts.load(save(tmp_path, meta_graph(X + PARSED, signatures))).check("xla")
    assert {each.entry_points for each in report.findings if each.rule == "missing-xla-kernel"} == {("s0",)}


def test_diff_reports_a_new_fault(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    for folder, nodes in ((old, floats("n", "Neg", "x")), (new, PARSED)):
        folder.mkdir()
        load(folder, placed(nodes, "compiled"))
    assert any(each.subjects == ("missing-xla-kernel",) for each in tfacts.diff(old, new).findings)


# Kernels


def test_xla_needs_a_kernel_for_what_it_cannot_fold(tmp_path):
    parse = node("n", "StringToNumber", "text")
    varying, constant = floats("text", "AsString", "x") + parse, const("text", 'string_val: "1"', "STRING") + parse
    assert set(verdicts(tmp_path, placed(varying, "compiled"))) == {("missing-xla-kernel", "error")}
    assert verdicts(tmp_path, placed(varying, "needed")) == []
    assert verdicts(tmp_path, placed(constant, "compiled")) == []


@pytest.mark.parametrize("condition", ["x", "size"])
def test_xla_compiles_a_branch_even_if_it_knows_the_condition(tmp_path, condition):
    functions = {"then_branch": 'func { name: "g" }', "else_branch": 'func { name: "g" }'}
    choice = node(
        "n", "If", condition, "x", Tcond=FLOAT if condition == "x" else INT, Tin=FLOATS, Tout=FLOATS, **functions
    )
    strings = as_function("g", floats("text", "AsString", "x") + node("n", "StringToNumber", "text"))
    graph = placed(floats("size", "Size", "x") + choice, "compiled") + strings
    assert {each for _, each in verdicts(tmp_path, graph)} == {"error"}


def test_xla_takes_no_strings(tmp_path):
    graph = placed(const("n"), "compiled").replace(f'name: "x" {FLOAT}', f'name: "x" {STRING}')
    assert ("missing-xla-kernel", "error") in verdicts(tmp_path, graph)


def test_tf_serving_has_xla_off(tmp_path):
    (finding,) = load(tmp_path, placed(floats("n", "Neg", "x"), "compiled")).check().findings
    assert (finding.rule, finding.severity) == ("needs-xla", "warning")


@pytest.mark.parametrize(
    ("place", "expected"), [("reached", NO_KERNELS), ("awaited", NO_KERNELS), ("unreached", set()), ("unneeded", set())]
)
def test_only_what_is_left_after_pruning_counts(tmp_path, place, expected):
    assert causes(load(tmp_path, placed(PARSED, place)), "xla") == expected


@pytest.mark.parametrize(
    ("type", "details"), [("f32", []), ("complex<f32>", ["Svd with T = complex64 has no XLA kernel"])]
)
def test_types_are_derived_from_operands(type, details):
    checked = model(f"""!m = tensor<2x2x{type}>
        func.func @main(%x: !m) -> !m {{
            %y:3 = "tf.Svd"(%x) : (!m) -> (tensor<2x{type}>, !m, !m)\n return %y#1 : !m }}""")
    assert [each.detail for each in checked.check("xla").findings] == details


def test_a_session_lowers_a_branch_that_was_traced_outside(tmp_path):
    def checked(is_lowered):
        return load(
            tmp_path,
            placed(branch("n", "same", is_lowered).split("library")[0], "compiled") + as_function("same", "", "x"),
        )

    assert ("missing-xla-kernel", "lowered") in causes(checked(is_lowered=True))
    assert causes(checked(is_lowered=True), "xla") == set()
    assert causes(checked(is_lowered=False)) == {("needs-xla", "compiles")}


def test_a_signature_takes_and_gives_no_strings():
    checked = model("!s = tensor<!tf_type.string>\n func.func @main(%x: !s) -> !s { return %x : !s }")
    assert causes(checked, "xla") == {("missing-xla-kernel", "input"), ("missing-xla-kernel", "output")}


def test_a_reference_variable_gets_a_warning_and_a_resource_none(tmp_path):
    report = load(tmp_path, reference("v") + floats("y", "Mul", "x", "v")).check("xla")
    assert ("reference", "warning") in {(each.cause, each.severity) for each in report.findings}
    text = f"func.func @main() -> !f {{ {variable('%h', 'v')}\n {read('%y', '%h')}\n return %y : !f }}"
    assert causes(model(text), "xla") == set()


@pytest.mark.parametrize(("platform", "expected"), [("CPU", set()), ("CUDA", {("xla-unsupported", "attribute")})])
def test_a_module_runs_only_on_its_platforms(platform, expected):
    attributes = f'Sout = [], module = "", version = 9 : i64, platforms = ["TPU", "{platform}"]'
    checked = model(function(f'%y = "tf.XlaCallModule"(%n) {{{attributes}}} : (!i) -> !i'))
    assert causes(checked, "xla") == expected
    assert ("needs-xla", "compiles") in causes(checked)
    assert "StableHLO" in checked.check().blind_spots[0].text


@pytest.mark.parametrize("is_ruled_out", [False, True])
def test_shapes_must_fit_in_a_branch(tmp_path, is_ruled_out):
    misfit = (
        const("a", "float_val: 2", shape=[2]) + const("b", "float_val: 3", shape=[3]) + floats("n", "AddV2", "a", "b")
    )
    graph = placed(misfit, "branch")
    if is_ruled_out:
        graph = graph.replace(cast("flag", "x", FLOAT, "type: DT_BOOL"), const("flag", "bool_val: false", "BOOL"))
    findings = load(tmp_path, graph).check("xla").findings
    assert [(each.rule, each.cause) for each in findings] == [("shape-conflict", "compiled")]


# Constants


def packed(index):
    return f"""%both = "tf.Pack"(%n, %random) : (!i, !i) -> tensor<2xi32>
        %each:2 = "tf.Unpack"(%both) : (tensor<2xi32>) -> (!i, !i)\n {ramp(f"%each#{index}")}"""


def loop(step):
    """The size in its body is the loop's variable."""
    return f"""%out:2 = "tf.WhileRegion"(%n, %n) ({{ ^bb0(%i: !i, %last: !i):
            %go = "tf.Less"(%last, %one) : (!i, !i) -> !b\n "tf.Yield"(%go) : (!b) -> ()
        }}, {{ ^bb0(%i: !i, %last: !i):
            %next = {step}\n {ramp("%i", "%size")}\n "tf.Yield"(%next, %size) : (!i, !i) -> ()
        }}) {{is_stateless = true}} : (!i, !i) -> (!i, !i)
        %y = "tf.Identity"(%out#1) : (!i) -> !i"""


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (ramp("%n"), None),
        (RANDOM + ramp("%random"), "random"),
        (RANDOM + ramp("%random", "%unused") + ramp("%n"), None),
        (RANDOM + packed(0), None),
        (RANDOM + '%s = "tf.Size"(%random) : (!i) -> !i' + ramp("%s"), None),
        (RANDOM + calling("next", "%random", "%a") + calling("next", "%a", "%b") + ramp("%b"), "random"),
        (RANDOM + calling("next", "%random", "%a") + calling("next", "%n", "%b") + ramp("%b"), None),
        (loop('"tf.AddV2"(%i, %one) : (!i, !i) -> !i'), "loop"),
        (loop('"tf.Identity"(%i) : (!i) -> !i'), None),
    ],
    ids=["argument", "random", "unused", "beside", "size", "called", "other-call", "counter", "invariant"],
)
def test_sizes(body, cause):
    text = function(body) + function('%y = "tf.AddV2"(%n, %one) : (!i, !i) -> !i', "private @next")
    assert causes(model(text), "xla") == ({("xla-needs-constant", cause)} if cause else set())


def test_a_size_that_a_layer_computes():
    checked = model("""!m = tensor<1x1xi32>
        func.func @main(%x: !m) -> tensor<?xi32> {
            %p = "tf.MatMul"(%x, %x) : (!m, !m) -> !m
            %size = "tf.Squeeze"(%p) {squeeze_dims = [0]} : (!m) -> tensor<1xi32>
            %y = "tf.RandomUniform"(%size) : (tensor<1xi32>) -> tensor<?xf32>
            %z = "tf.Cast"(%y) : (tensor<?xf32>) -> tensor<?xi32>
            return %z : tensor<?xi32> }""")
    assert causes(checked, "xla") == {("xla-needs-constant", "opaque")}


def test_a_variable_is_a_constant_only_outside_branches():
    handle = "tensor<!tf_type.resource<!i>>"
    sized = f"""(%h: {handle}) -> !i {{ {constant("%one", 1, "!i")}
        %n = "tf.ReadVariableOp"(%h) : ({handle}) -> !i\n {ramp("%n")}\n return %y : !i }}"""
    choice = f"""func.func @main(%c: !b, %h: {handle}) -> !i {{
        %y = "tf.If"(%c, %h) {{then_branch = @f, else_branch = @f, is_stateless = false}} : (!b, {handle}) -> !i
        return %y : !i }}"""
    assert causes(model(f"func.func @main{sized}"), "xla") == set()
    assert causes(model(f"{choice} func.func private @f{sized}"), "xla") == {("xla-needs-constant", "variable")}


def sized_loop(start, kind="While"):
    """The loop `n`, whose body needs its unchanged variable as a size; and its functions."""
    sizes = cast("k", "x", FLOAT, INT) + node("r", "RandomUniform", "k", T=INT, dtype=FLOAT)
    body = (
        as_function("g", sizes, "x")
        .replace("ret {", 'control_ret { key: "r" value: "r" } ret {')
        .replace("signature {", 'signature { control_output: "r"')
    )
    looped = node("n", kind, start, T=FLOATS, cond='func { name: "same" }', body='func { name: "g" }')
    return looped, body + as_function("same", "", "x")


@pytest.mark.parametrize("is_traced_for_xla", [False, True])
def test_only_a_loop_that_was_traced_for_xla_takes_in_constants(tmp_path, is_traced_for_xla):
    looped, functions = sized_loop("x")
    looped = with_attribute(looped, "_xla_propagate_compile_time_consts") if is_traced_for_xla else looped
    checked = load(tmp_path, placed(looped, "reached") + functions)
    assert causes(checked, "xla") == (set() if is_traced_for_xla else {("xla-needs-constant", "captured")})


@pytest.mark.parametrize(
    ("measured", "kind", "cause"),
    [("x", "While", None), ("sum", "While", "captured-shape"), ("x", "StatelessWhile", "unfolded-shape")],
)
def test_a_loop_takes_in_a_shape_that_tensorflow_folds(tmp_path, measured, kind, cause):
    weight = node("v", "VarHandleOp", dtype=FLOAT, shape="shape {}") + node("w", "ReadVariableOp", "v", dtype=FLOAT)
    size = floats("sum", "AddV2", "x", "w") + floats("s", "Shape", measured) + cast("size", "s", INT, FLOAT)
    looped, functions = sized_loop("size", kind)
    expected = [(cause, "warning")] if cause else []
    findings = load(tmp_path, placed(weight + size + looped, "reached") + functions).check("xla").findings
    assert [(each.cause, each.severity) for each in findings if each.rule == "xla-needs-constant"] == expected


def found_places(mask, use):
    """`%at` has the places where the mask is true."""
    return function(f"""{constant("%three", [3], "tensor<1xi32>")} {constant("%all", "true", "tensor<3xi1>")}
        %same = "tf.Fill"(%three, %n) : (tensor<1xi32>, !i) -> tensor<3xi32>
        %some = "tf.Cast"(%same) : (tensor<3xi32>) -> tensor<3xi1>
        %at = "tf.Where"({mask}) : (tensor<3xi1>) -> tensor<?x1xi64>\n {use}""")


def test_xla_does_not_know_what_where_finds_in_an_input():
    use = f"""%first = "tf.Reshape"(%at, %none) : (tensor<?x1xi64>, tensor<0xi32>) -> tensor<i64>
        %size = "tf.Cast"(%first) : (tensor<i64>) -> !i\n {ramp("%size")}"""
    use = constant("%none", "", "tensor<0xi32>") + use
    assert causes(model(found_places("%some", use)), "xla") == {("xla-needs-constant", "opaque")}
    assert causes(model(found_places("%all", use)), "xla") == set()


def test_the_gradient_of_a_branch_that_was_traced_outside_xla_has_its_own_advice():
    wrapped = """%held = "tf.OptionalFromValue"(%n) : (!i) -> tensor<!tf_type.variant>
        %y = "tf.OptionalGetValue"(%held) : (tensor<!tf_type.variant>) -> !i"""
    assert causes(model(function(wrapped)), "xla") == {("missing-xla-kernel", "optional")}


# Blind spots


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (function('%y = "tf.Homemade"(%n) : (!i) -> !i'), "whether XLA has a kernel for 'Homemade'"),
        (function(calling("f")) + "func.func private @f(!i) -> !i", "no body for '@f'"),
        (function(calling("f")) + function(calling("f"), "private @f"), "shapes were not inferred"),
        (function(ramp("%n"), "private @f"), "nothing was checked for XLA"),
        ("func.func @main(%x: tensor<*xf32>) { return }", "unknown rank"),
        (found_places("%some", '%y = "tf.Size"(%at) : (tensor<?x1xi64>) -> !i'), "a size that depends on the data"),
    ],
    ids=["custom", "declared", "recursive", "private", "unranked", "dynamic"],
)
def test_blind_spots(text, words):
    assert any(words in each.text for each in model(text).check("xla").blind_spots)


def test_rows_grow_linearly_where_a_shared_function_has_many_arguments():
    def rows(count):
        types = ", ".join(["!i"] * count)
        sums = "\n".join(f'%s{n + 1} = "tf.AddV2"(%s{n}, %a{n}) : (!i, !i) -> !i' for n in range(count))
        calls = "".join(f"%c{n} = func.call @f({', '.join(['%random'] * count)}) : ({types}) -> !i\n" for n in (0, 1))
        shared = f"""func.func private @f({", ".join(f"%a{n}: !i" for n in range(count))}) -> !i {{
            {constant("%s0", 0, "!i")}\n {sums}\n return %s{count} : !i }}"""
        with profiled() as profile:
            assert causes(model(function(RANDOM + calls + ramp("%c1")) + shared), "xla")
        return profile.rows.total()

    first, second, third = map(rows, (30, 60, 90))
    assert 0 < third - second <= 1.02 * (second - first)
