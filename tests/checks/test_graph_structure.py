"""Graphs and functions that TensorFlow cannot build get a finding, and only where the loader cares."""

import pytest
from graphs import FLOAT, call, const, floats, function, inner, meta_graph, node, save
from served import SERVE, X, found

import tfacts
from tfacts.formats.messages import new_message

Y = floats("y", "Neg", "x")
CALL = call("y", "f", {"x": FLOAT})


def body(nodes="", result="x", name="f"):
    return function(name, {"x": FLOAT}, {"y": result}, nodes)


def rules(report):
    return {finding.rule for finding in report.findings if finding.severity == "error"}


@pytest.mark.parametrize(
    ("unreached", "text"),
    [
        (floats("n", "Neg", "gone"), "there is no node 'gone'"),
        (floats("n", "Neg", "x", "^gone"), "there is no node 'gone'"),
        (floats("n", "Neg", "x:1"), "'x:1' is not an output of that Placeholder node"),
        (floats("n", "Neg", "^y", "x"), "the input 'x' follows a control input"),
        (const("n") + const("n"), "two nodes have this name"),
        (const(""), "a node has no name"),
        (const("_n"), "its name"),
        (const("n n"), "its name"),
        (floats("n", "Neg", "m") + floats("m", "Neg", "n") + floats("after", "Neg", "m"), "'n' is on"),
        (floats("n", "Neg", "next") + floats("next", "NextIteration", "n"), "cycle"),
    ],
)
def test_a_faulty_node_stops_the_load_even_if_nothing_needs_it(check, unreached, text):
    (finding,) = check(Y + unreached).findings
    assert (finding.rule, finding.severity) == ("malformed-graph", "error")
    assert text in finding.message


def test_a_name_may_have_parts(check):
    assert found(check(Y + const("a>b/c-1.0"))) == set()


@pytest.mark.parametrize(("step", "expected"), [("entered", set()), ("x", {"mixed-frames"})])
def test_a_loop_is_no_cycle_and_takes_values_only_through_enter(check, step, expected):
    loop = [
        floats("first", "Enter", "x", frame_name='s: "loop"'),
        floats("entered", "Enter", "x", frame_name='s: "loop"', is_constant="b: true"),
        floats("merge", "Merge", "first", "next", N="i: 2"),
        floats("less", "Less", "merge", "entered"),
        node("goes_on", "LoopCond", "less"),
        floats("switch", "Switch", "merge", "goes_on"),
        floats("add", "AddV2", "switch:1", step),
        floats("next", "NextIteration", "add"),
        floats("exit", "Exit", "switch"),
        floats("y", "AddV2", "exit", "x"),
    ]
    assert rules(check("".join(loop))) == expected


BROKEN_FUNCTIONS = [
    body(result="gone:y:0"),
    body(inner("n", "Neg", "gone:y:0", T=FLOAT)),
    body(inner("n", "Neg", "x", T=FLOAT) * 2),
    body(inner("n", "Neg", "x", T=FLOAT), "n"),
    body(inner("n", "Neg", "n:y:0", T=FLOAT), "n:y:0"),
    body().replace('ret { key: "y" value: "x" }', ""),
]


@pytest.mark.parametrize("broken", BROKEN_FUNCTIONS)
def test_a_broken_function_counts_only_if_it_is_called(check, broken):
    assert rules(check(CALL + broken)) == {"malformed-graph"}
    assert found(check(Y + broken)) == set()
    assert found(check(Y + call("unreached", "f", {"x": FLOAT}) + broken)) == set()


@pytest.mark.parametrize("broken", BROKEN_FUNCTIONS)
def test_a_rewrite_keeps_a_broken_function_as_it_was(tmp_path, broken):
    model = tfacts.load(save(tmp_path / "in", meta_graph(X + Y + broken, SERVE)))
    model.rewrite("hoist-invariants").save(tmp_path / "out")
    before, after = (
        new_message("SavedModel").FromString((tmp_path / name / "saved_model.pb").read_bytes())
        for name in ("in", "out")
    )
    assert after == before
    assert "Missing" not in model.rewrite(pipeline="serving").to_mlir()


def test_a_broken_graph_is_given_out_only_without_its_broken_node(tmp_path):
    model = tfacts.load(save(tmp_path / "in", meta_graph(X + Y + floats("n", "Neg", "gone"), SERVE)))
    for give_out in (lambda: model.save(tmp_path / "out"), model.to_mlir):
        with pytest.raises(tfacts.InputError, match=r"saved_model\.pb:n: error: there is no node 'gone'"):
            give_out()
    model.rewrite("prune-unreachable").save(tmp_path / "out")
    assert rules(tfacts.load(tmp_path / "out").check()) == set()


@pytest.mark.parametrize("constant", [node("c", "Const", dtype=FLOAT), const("c", shape=[-1])])
def test_a_constant_needs_a_value_and_a_shape_even_in_an_unused_function(check, constant):
    assert found(check(Y + body(constant.replace("node", "node_def", 1)))) == {("malformed-constant", "c")}


@pytest.mark.parametrize(
    "constant",
    [
        const("c", 'tensor_content: "abc"', shape=[2]),
        const("c", 'tensor_content: "abc"', shape=[2000]),
        const("c", "int_val: 5").replace("dtype: DT_FLOAT", "dtype: DT_INT32"),
    ],
)
def test_the_bytes_of_a_constant_count_only_if_it_is_needed(check, constant):
    assert found(check(constant + floats("y", "AddV2", "x", "c"))) == {("malformed-constant", "c")}
    assert found(check(constant + Y)) == set()


@pytest.mark.parametrize(
    ("library", "expected"),
    [
        (body() + body(), set()),
        (body(inner("n", "NoOp")) + body(inner("n", "NoOp", _hint="b: true")), set()),
        (body() + body(inner("n", "NoOp")), {("malformed-library", "f")}),
        (body(name="Relu"), {("malformed-library", "Relu")}),
        (body(inner("again", "f", "x")), {("malformed-library", "f")}),
        (body(call("again", "f", {"x": FLOAT}).replace("node", "node_def", 1)), set()),
    ],
)
def test_the_library_counts_whole(check, library, expected):
    assert found(check(Y + library)) == expected


@pytest.mark.parametrize(("content", "expected"), [(r"\001\002abc", set()), (r"\001\002ab", {"malformed-constant"})])
def test_the_bytes_of_strings_must_fit_their_lengths(check, content, expected):
    words = const("c", f'tensor_content: "{content}"', "STRING", [2])
    assert rules(check(words + node("y", "StringToNumber", "c"))) == expected


def test_missing_function(check):
    def branch(name):
        branches = dict.fromkeys(("then_branch", "else_branch"), 'func { name: "gone" }')
        return node(
            name, "If", "x", "x", Tcond=FLOAT, Tin=f"list {{ {FLOAT} }}", Tout=f"list {{ {FLOAT} }}", **branches
        )

    assert found(check(Y + call("unreached", "gone", {"x": FLOAT}))) == {("missing-function", "gone")}
    assert found(check(branch("y"))) == {("missing-function", "gone")}
    assert found(check(Y + branch("unreached"))) == set()


@pytest.mark.parametrize(
    ("versions", "release", "is_refused"),
    [
        ("producer: 99999", None, False),
        ("min_consumer: 99999", None, True),
        ("min_consumer: 2000", None, False),
        ("min_consumer: 2000", "2.12", True),
        ("bad_consumers: 7 bad_consumers: 2474", "2.22", True),
        ("bad_consumers: 2474", "2.12", False),
    ],
)
def test_graph_version(tmp_path, versions, release, is_refused):
    folder = save(tmp_path, meta_graph(X + Y + f"versions {{ {versions} }}", SERVE))
    assert rules(tfacts.load(folder, tf_version=release).check()) == ({"graph-version"} if is_refused else set())
