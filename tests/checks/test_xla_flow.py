"""What XLA makes of lists, stacks, arrays, branches and loops: each fault, and a near miss."""

import pytest
from graphs import FLOAT, INT, const, floats, function, inner, node, shape
from support import assign, constant, model, read, variable

import tfacts
from tfacts.datalog.engine.costs import profiled

TYPES = """!l = tensor<!tf_type.variant>
!r = tensor<!tf_type.resource>
!t = tensor<*xf32>
"""
NUMBERS = "\n".join(
    [
        *(constant(f"%c{number}", number, "!i") for number in range(5)),
        constant("%none", -1, "!i"),
        constant("%three", [3], "tensor<1xi32>"),
        '%short = "tf.Const"() {value = dense<1.0> : tensor<2xf32>} : () -> tensor<2xf32>',
    ]
)
KNOWN = {"%x": "tensor<3xf32>", "%m": "tensor<?x3xf32>", "%short": "tensor<2xf32>", "%three": "tensor<1xi32>"}
BY_LETTER = {"c": "!i", "n": "!i", "i": "!i", "p": "!b", "l": "!l", "s": "!r", "h": "!h", "f": "!f"}


def type_of(value):
    """A value's first letter gives its type."""
    return KNOWN.get(value) or BY_LETTER.get(value[1], "!t")


def op(results, kind, operands="", attributes=""):
    results, operands = results.split(), operands.split()
    types = (", ".join(map(type_of, each)) for each in (operands, results))
    defined = f"{', '.join(results)} = " if results else ""
    return '{}"tf.{}"({}) {{{}}} : ({}) -> ({})\n'.format(defined, kind, ", ".join(operands), attributes, *types)


def func(name, parameters, body, results, visibility="private"):
    parameters = ", ".join(f"{each}: {type_of(each)}" for each in parameters.split())
    values, types = ", ".join(results.split()), ", ".join(map(type_of, results.split()))
    exit = f"return {values} : {types}"
    return f"func.func {visibility} @{name}({parameters}) -> ({types}) {{ {NUMBERS}\n{body}\n{exit} }}\n"


def main(body, results="%y"):
    return func("main", "%x %m %n %p", body, results, "public")


def loop(start, body, limit="%c3", test=""):
    """The op and its functions. The body gets `%i`, `%x` and the variable `%?in`, and defines `%?out`."""
    letter = start[1] if start[1] in BY_LETTER else "v"
    parameters = f"%i %n %x %{letter}in"
    condition = func("test", parameters, test + op("%pgo", "Less", "%i %n"), "%pgo")
    step = func("body", parameters, body + op("%inext", "AddV2", "%i %c1"), f"%inext %n %x %{letter}out")
    attributes = "cond = @test, body = @body, is_stateless = false, shape_invariant"
    return op(f"%iend %nend %xend %{letter}end", "While", f"%c0 {limit} %x {start}", attributes), condition + step


def branch(result, operands, one, other, flag="%p"):
    """Each side is its body and what it returns."""
    attributes = "then_branch = @one, else_branch = @other, is_stateless = false"
    functions = func("one", operands, *one) + func("other", operands, *other)
    return op(result, "If", f"{flag} {operands}", attributes), functions


def around(before, middle, after):
    return main(before + middle[0] + after) + middle[1]


def reserve(size, elements="%three"):
    return op("%l", "TensorListReserve", f"{elements} {size}")


def empty(limit):
    return op("%l", "EmptyTensorList", f"%three {limit}")


def put(result, list, index, element="%x", grows=False):
    return op(result, "TensorListSetItem", f"{list} {index} {element}", "resize_if_index_out_of_bounds = true" * grows)


def get(list, result="%y"):
    return op(result, "TensorListGetItem", f"{list} %c0 %three")


def stacked(list):
    return op("%y", "TensorListStack", f"{list} %three")


def filled(size, limit):
    return around(reserve(size), loop("%l", put("%lout", "%lin", "%i", grows=True), limit), stacked("%lend"))


def pushed(size, limit, end=None):
    return around(empty(size), loop("%l", op("%lout", "TensorListPushBack", "%lin %x"), limit), end or stacked("%lend"))


def recurrence(elements):
    body = get("%lin", "%old") + put("%lout", "%lin", "%i", "%old")
    return around(reserve("%c3", elements), loop("%l", body), stacked("%lend"))


def written_in_a_branch(elements):
    choice = branch("%lend", "%l %x", (put("%lout", "%l", "%c0"), "%lout"), ("", "%l"))
    return around(reserve("%c3", elements), choice, stacked("%lend"))


def array(attributes="element_shape = #tf_type.shape<3>"):
    return op("%s %flow", "TensorArrayV3", "%c2", f"dtype = f32, {attributes}")


def two_writes(element):
    return main(reserve("%c2", "%none") + put("%l1", "%l", "%c0") + put("%l2", "%l1", "%c1", element) + get("%l2"))


def split(lengths):
    given = f'%k = "tf.Const"() {{value = dense<{lengths}> : tensor<{len(lengths)}xi64>}} : () -> tensor<*xi64>\n'
    return main(given + op("%l", "TensorListSplit", "%x %none %k").replace("!t)", "tensor<*xi64>)") + get("%l"))


def pushed_in_a_branch(before):
    push = op("%v", "StackPushV2", "%s %x")
    return around(STACK + before, branch("%w", "%s %x", (push, "%v"), (push, "%v")), POP)


def choosing(other):
    return around("", branch("%y", "%x %m", (op("%v", "Neg", "%x"), "%v"), (op("%v", "Neg", other), "%v")), "")


def carrying(step, start="%x"):
    return around(op("%v", "Identity", start), loop("%v", step), op("%y", "Neg", "%vend"))


def picking(second):
    handles = f"{variable('%ha', 'a')}\n{variable('%hb', 'b')}\n"
    return around(handles, branch("%h", "%ha %hb", ("", "%ha"), ("", second)), op("%y", "ReadVariableOp", "%h"))


def with_test(test, functions=""):
    counted = loop("%h", op("%hout", "Identity", "%hin"), test=constant("%f") + "\n" + test)
    return around(variable("%h", "a") + "\n", counted, op("%y", "ReadVariableOp", "%h")) + functions


def found(text, *targets):
    report = model(TYPES + text).check(targets)
    return [f"{each.rule} {each.cause}" for each in report.findings if each.rule not in BESIDE_THE_POINT]


BESIDE_THE_POINT = ("uninitialized-variable", "signature-writes-state", "needs-xla")
STACK = op("%s", "StackV2", "%c2", "elem_type = f32")
POP = op("%y", "StackPopV2", "%s")
POP_LIST = op("%lrest %y", "TensorListPopBack", "%lend %three")
READ = op("%y", "TensorArrayReadV3", "%s %c0 %flow")
GROW = op("%vout", "ConcatV2", "%vin %vin %c0")
BUMP = func("bump", "%h %f", op("", "AssignAddVariableOp", "%h %f"), "%f")
CASES = [
    ("xla-unbounded-list no-limit", pushed("%none", "%c3", POP_LIST), pushed("%n", "%c3", POP_LIST)),
    (
        "xla-unbounded-list dynamic-array",
        main(array("element_shape = #tf_type.shape<3>, dynamic_size = true") + READ),
        main(array() + READ),
    ),
    ("xla-list-overflow grows", filled("%c2", "%c3"), filled("%c3", "%c3")),
    ("xla-list-overflow grows", filled("%c0", "%n"), filled("%n", "%n")),
    (
        "xla-list-overflow grows",
        main(reserve("%c2") + put("%l1", "%l", "%c2", grows=True) + stacked("%l1")),
        main(reserve("%c2") + put("%l1", "%l", "%c1", grows=True) + stacked("%l1")),
    ),
    ("xla-list-overflow may-grow", filled("%c4", "%n"), filled("%c4", "%c2")),
    ("xla-list-overflow past-limit", pushed("%c2", "%c3", POP_LIST), pushed("%c4", "%c3", POP_LIST)),
    ("xla-partial-list padded", pushed("%c4", "%c3"), pushed("%c3", "%c3")),
    ("xla-partial-list may-be-padded", pushed("%c4", "%n"), pushed("%n", "%n")),
    ("xla-shapeless-container read", recurrence("%none"), recurrence("%three")),
    ("xla-shapeless-container read", main(reserve("%c2", "%none") + get("%l")), two_writes("%x")),
    ("xla-shapeless-container one-branch", written_in_a_branch("%none"), written_in_a_branch("%three")),
    ("xla-shapeless-container in-branch", pushed_in_a_branch(""), pushed_in_a_branch(op("%u", "StackPushV2", "%s %x"))),
    (
        "xla-shapeless-container unwritten",
        main(array("element_shape = #tf_type.shape<?>") + READ),
        main(array() + READ),
    ),
    ("xla-uneven-elements write", two_writes("%short"), two_writes("%x")),
    (
        "xla-uneven-elements write",
        main(STACK + op("%a", "StackPushV2", "%s %x") + op("%b", "StackPushV2", "%s %m") + POP),
        main(STACK + op("%a", "StackPushV2", "%s %m") + op("%b", "StackPushV2", "%s %m") + POP),
    ),
    ("xla-uneven-elements split", split([1, 2]), split([1, 1, 1])),
    ("xla-container-boundary signature", main(reserve("%c2"), "%l"), main(reserve("%c2") + stacked("%l"))),
    ("xla-container-boundary array-leaves", main(array(), "%s"), main(array(), "%flow")),
    ("xla-container-boundary array-enters", func("main", "%s %flow", READ, "%y", "public"), main(array() + READ)),
    ("undecomposable-stack refused", func("main", "%s", POP, "%y", "public"), main(STACK, "%x")),
    (
        "undecomposable-stack refused",
        main(STACK + op("", "StackCloseV2", "%s") + op("%y", "StackPushV2", "%s %x")),
        main(STACK + op("%y", "StackPushV2", "%s %x") + op("", "StackCloseV2", "%s")),
    ),
    ("xla-branch-shapes rank", choosing("%m"), choosing("%x")),
    ("xla-branch-shapes size", choosing("%short"), choosing("%x")),
    ("xla-loop-shapes changes", carrying(GROW), carrying(op("%vout", "Neg", "%vin"))),
    ("xla-loop-shapes changes", carrying(GROW, "%m"), carrying(op("%vout", "AddV2", "%vin %x"), "%m")),
    ("xla-loop-shapes may-change", carrying(op("%vout", "Neg", "%short")), carrying(op("%vout", "Neg", "%x"))),
    ("untied-resource-result untied", picking("%hb"), picking("%ha")),
    (
        "write-in-loop-condition writes",
        with_test(op("", "AssignSubVariableOp", "%hin %f")),
        with_test(read("%g", "%hin")),
    ),
    (
        "write-in-loop-condition writes",
        with_test(op("%f1", "StatefulPartitionedCall", "%hin %f", "f = @bump"), BUMP),
        with_test(STACK + op("%v", "StackPushV2", "%s %x")),
    ),
]


@pytest.mark.parametrize(("expected", "broken", "sound"), CASES, ids=[each[0] for each in CASES])
def test_a_fault_and_a_near_miss(expected, broken, sound):
    assert (found(broken, "xla"), found(sound, "xla")) == ([expected], [])


def test_lists_and_shapes_are_judged_only_where_xla_is_asked_for():
    assert found(carrying(GROW)) == found(filled("%c0", "%c3")) == []


@pytest.mark.parametrize(
    ("step", "is_blind"), [(op("%vout", "Neg", "%vin"), False), (op("%vout %vat", "Unique", "%vin"), True)]
)
def test_a_loop_whose_shapes_inference_loses_is_a_blind_spot(step, is_blind):
    spots = model(TYPES + carrying(step)).check("xla").blind_spots
    assert any("keep its shape" in each.text for each in spots) == is_blind


def test_an_unused_result_of_a_call_is_pruned():
    helper = func("helper", "%x", empty("%none") + op("%v", "Neg", "%x"), "%l %v")
    call = op("%l %y", "PartitionedCall", "%x", "f = @helper")
    assert found(main(call) + helper, "xla") == []
    used = call + op("%n1", "TensorListLength", "%l")
    assert found(main(used, "%n1") + helper, "xla") == ["xla-unbounded-list no-limit"]


def test_a_public_function_may_take_the_stack_of_its_caller():
    helper = func("helper", "%s %x", op("%v", "StackPushV2", "%s %x"), "%v", "public")
    text = main(STACK + op("%v", "StatefulPartitionedCall", "%s %x", "f = @helper") + POP) + helper
    assert found(text) == found(text, "xla") == []


def test_each_call_of_a_function_has_its_own_containers():
    helper = func("helper", "%v", STACK + op("%w", "StackPushV2", "%s %v") + POP, "%y")
    calls = "".join(op(f"%y{each}", "StatefulPartitionedCall", f"%{each}", "f = @helper") for each in "xm")
    assert found(main(calls, "%yx %ym") + helper, "xla") == []


def test_what_the_targets_xla_and_tpu_both_find_is_reported_once():
    text = f"""func.func @main(%p: !b, %f: !f) {{ {variable("%h", "v")}
        "tf_device.cluster"() ({{
          "tf.WhileRegion"() ({{ {assign("%h", "%f")}\n "tf.Yield"(%p) : (!b) -> () }}, {{ "tf.Yield"() : () -> () }}) : () -> ()
          tf_device.return }}) : () -> ()
        return }}"""
    assert found(text) == found(text, "tpu") == found(text, "xla") == ["write-in-loop-condition writes"]


def graph_findings(tmp_path, graph, *targets):
    (tmp_path / "g").write_text(node("x", "Placeholder", dtype=FLOAT, shape=shape(3)) + graph)
    findings = tfacts.load(tmp_path / "g", inputs=["x"], outputs=["y"]).check(targets).findings
    return [f"{each.rule} {each.cause}" for each in findings if each.rule not in BESIDE_THE_POINT]


def v1_loop(step, test=""):
    nodes = floats("enter", "Enter", "x", frame_name='s: "loop"') + floats("merge", "Merge", "enter", "next", N="i: 2")
    nodes += const("axis", "int_val: 0", "INT32").replace("attr", 'input: "^merge" attr', 1) + test
    nodes += floats("sum", "Sum", "merge", "axis") + floats("less", "Less", "sum", "sum", *["^test"] * bool(test))
    nodes += node("go", "LoopCond", "less") + floats("switch", "Switch", "merge", "go") + step
    return nodes + floats("next", "NextIteration", "step") + floats("y", "Exit", "switch")


def test_v1_loops(tmp_path):
    same, longer = floats("step", "Neg", "switch:1"), floats("step", "ConcatV2", "switch:1", "merge", "axis", N="i: 2")
    inside = node("v", "VarHandleOp", dtype=FLOAT, shape=shape(3), shared_name='s: "v"')
    inside += node("h", "Enter", "v", T="type: DT_RESOURCE", frame_name='s: "loop"', is_constant="b: true")
    update = node("test", "AssignAddVariableOp", "h", "merge", dtype=FLOAT)
    in_body = update.replace("merge", "switch:1") + floats("step", "Neg", "switch:1", "^test")
    assert graph_findings(tmp_path, v1_loop(longer), "xla") == ["xla-loop-shapes changes"]
    assert graph_findings(tmp_path, inside + v1_loop(same, update), "xla") == ["write-in-loop-condition writes"]
    assert graph_findings(tmp_path, inside + v1_loop(in_body), "xla") == graph_findings(tmp_path, v1_loop(longer)) == []


@pytest.mark.parametrize(("counter", "cause"), [("iteration_counter", "not-built-for-xla"), ("i", "refused")])
def test_the_stack_of_a_v1_gradient(tmp_path, counter, cause):
    entering = {"frame_name": 's: "loop"', "is_constant": "b: true"}
    graph = const("none", "int_val: -1", "INT32") + node("gradients/f_acc", "StackV2", "none", elem_type=FLOAT)
    graph += node("stack", "Enter", "gradients/f_acc", T="type: DT_RESOURCE", **entering)
    graph += const(f"while/{counter}", "int_val: 0", "INT32") + node(
        "i", "Enter", f"while/{counter}", T=INT, **entering
    )
    graph += v1_loop(floats("step", "StackPushV2", "stack", "switch:1", "^i"))
    assert graph_findings(tmp_path, graph, "xla") == [f"unbounded-stack {cause}"]


def test_a_branch_that_a_constant_rules_out_is_compiled_too(tmp_path):
    body = const("none", "int_val: -1", "INT32").replace("node {", "node_def {")
    body += inner("stack", "StackV2", "none:output:0", elem_type=FLOAT)
    body += inner("push", "StackPushV2", "stack:handle:0", "x", T=FLOAT)
    graph = function("one", {"x": FLOAT}, {"y": "push:output:0"}, body) + function(
        "other", {"x": FLOAT}, {"y": "x"}, ""
    )
    branches = {"then_branch": 'func { name: "one" }', "else_branch": 'func { name: "other" }'}
    types = {"Tcond": "type: DT_BOOL", "Tin": f"list {{ {FLOAT} }}", "Tout": f"list {{ {FLOAT} }}"}
    graph += const("flag", "bool_val: false", "BOOL") + node("y", "If", "flag", "x", **branches, **types)
    assert graph_findings(tmp_path, graph, "xla") == ["unbounded-stack refused"]


def test_a_v1_branch_on_a_constant_still_needs_one_rank(tmp_path):
    graph = const("flag", "bool_val: true", "BOOL") + floats("switch", "Switch", "x", "flag")
    graph += floats("loss", "L2Loss", "switch") + floats("y", "Merge", "loss", "switch:1", N="i: 2")
    assert graph_findings(tmp_path, graph, "xla") == ["xla-branch-shapes rank"]


@pytest.mark.parametrize(("mark", "expected"), [("true", ["xla-container-boundary result"]), ("false", [])])
def test_a_list_leaves_a_marked_function(tmp_path, mark, expected):
    body = inner("rows", "TensorListFromTensor", "x", "n", element_dtype=FLOAT, shape_type=INT)
    rows = function("rows", {"x": FLOAT, "n": INT}, {"list": "rows:output_handle:0"}, body)
    types = {"Tin": f"list {{ {FLOAT} {INT} }}", "Tout": "list { type: DT_VARIANT }"}
    graph = rows.replace(f'"list" {FLOAT}', '"list" type: DT_VARIANT') + const("n", "int_val: -1", "INT32")
    graph += node("call", "PartitionedCall", "x", "n", f='func { name: "rows" }', _XlaMustCompile=f"b: {mark}", **types)
    assert graph_findings(tmp_path, graph + node("y", "TensorListStack", "call", "n", element_dtype=FLOAT)) == expected


def chain_of_writes(count):
    writes = "".join(put(f"%l{n + 1}", f"%l{n}", "%c0", grows=True) for n in range(count))
    return main(reserve("%c2", "%none") + op("%l0", "Identity", "%l") + writes + stacked(f"%l{count}"))


def lists_in_one_loop(count):
    inside, outside = (" ".join(f"%l{side}{n}" for n in range(count)) for side in ("in", "out"))
    pushes = "".join(op(f"%lout{n}", "TensorListPushBack", f"%lin{n} %x") for n in range(count))
    functions = func("test", f"%i %x {inside}", op("%p", "Less", "%i %c3"), "%p")
    functions += func("body", f"%i %x {inside}", pushes + op("%i1", "AddV2", "%i %c1"), f"%i1 %x {outside}")
    body = "".join(op(f"%lin{n}", "EmptyTensorList", "%three %c3") for n in range(count))
    body += op(f"%i %v {outside}", "While", f"%c0 %x {inside}", "cond = @test, body = @body, is_stateless = false")
    body += "".join(op(f"%y{n}", "TensorListStack", f"%lout{n} %three") for n in range(count))
    return main(body, " ".join(f"%y{n}" for n in range(count))) + functions


def chain_of_calls(count):
    def link(n):
        return func(f"f{n}", "%l %x", put("%l1", "%l", "%c0") + calling(n + 1, "%l1"), "%lend")

    def calling(n, list):
        return op("%lend", "PartitionedCall", f"{list} %x", f"f = @f{n}")

    links = "".join(map(link, range(count))) + func(f"f{count}", "%l %x", "", "%l")
    return main(reserve("%c2", "%none") + calling(0, "%l") + stacked("%lend")) + links


@pytest.mark.parametrize("build", [chain_of_writes, lists_in_one_loop, chain_of_calls])
def test_rows_grow_linearly(build):
    def rows(count):
        with profiled() as profile:
            assert found(build(count), "xla") == []
        return profile.rows.total()

    first, second, third = map(rows, (20, 40, 60))
    assert 0 < third - second <= 1.02 * (second - first)
