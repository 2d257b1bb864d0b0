"""Signatures that are followed together get the findings that each would get alone."""

import pytest
from graphs import FLOAT, RESOURCE, X, call, const, floats, function, handle, inner, meta_graph, node, save, signature
from served import ASSIGN_V, NOISE, init

import tfacts

OTHERS = "".join(signature(f"other{n}", {"x": "x:0"}, {"y": "plain:0"}) for n in range(20))
GET = function("get", {"h": RESOURCE}, {"y": "read:value:0"}, inner("read", "ReadVariableOp", "h", dtype=FLOAT))


def serves(name, output, *feeds):
    return signature(name, {each: f"{each}:0" for each in feeds}, {"y": f"{output}:0"})


@pytest.fixture(params=["", OTHERS], ids=["alone", "pooled"])
def named(request, tmp_path):
    """The entry points of each rule's finding."""

    def run(graph, rest, **options):
        folder = save(tmp_path / "model", meta_graph(X + floats("plain", "Neg", "x") + graph, rest + request.param))
        report = tfacts.load(folder, **options).check()
        return {each.rule: set(each.entry_points) for each in report.findings if each.entry_points}

    return run


def test_only_the_signatures_behind_an_op_are_named(named):
    graph = NOISE + floats("noisy", "AddV2", "x", "noise") + floats("later", "Neg", "noisy")
    rest = serves("a", "noisy", "x") + serves("b", "later", "x") + serves("c", "plain", "x")
    assert named(graph, rest) == {"random-output": {"a", "b"}}


def test_a_feed_cuts_the_graph_only_for_its_signature(named):
    graph = NOISE + floats("noisy", "AddV2", "x", "noise")
    assert named(graph, serves("a", "noisy", "x", "noise") + serves("b", "noisy", "x")) == {"random-output": {"b"}}


def test_a_placeholder_that_only_another_signature_feeds(named):
    graph = node("z", "Placeholder", dtype=FLOAT) + floats("sum", "AddV2", "x", "z")
    rest = serves("a", "sum", "x", "z") + serves("b", "sum", "x") + serves("c", "sum", "z")
    assert named(graph, rest) == {"unfed-placeholder": {"b", "c"}}


def test_a_shared_function_is_blamed_only_where_it_is_given_the_variable(named):
    graph = GET + handle("v") + handle("w") + ASSIGN_V
    graph += call("good", "get", {"v": RESOURCE}) + call("bad", "get", {"w": RESOURCE})
    rest = serves("a", "good", "x") + serves("b", "bad", "x") + init("set")
    assert named(graph, rest) == {"uninitialized-variable": {"b"}}


def test_an_assignment_in_one_signature_does_not_help_another(named):
    graph = GET + handle("v") + ASSIGN_V + node("after", "Identity", "v", "^set", T=RESOURCE)
    graph += call("good", "get", {"after": RESOURCE}) + call("bad", "get", {"v": RESOURCE})
    assert "uninitialized-variable" not in named(graph, serves("a", "good", "x"))
    assert "b" in named(graph, serves("a", "good", "x") + serves("b", "bad", "x"))["uninitialized-variable"]


def test_the_check_of_a_user_names_the_signatures(named, tmp_path):
    rules = tmp_path / "own.dl"
    rules.write_text('check("no-abs", "note", "Abs", ""). report("no-abs", op, "") :- op_kind(op, "tf.Abs").')
    graph = const("c") + floats("abs", "Abs", "c")
    assert named(graph, serves("a", "abs", "x") + serves("b", "plain", "x"), rules=[rules]) == {"no-abs": {"a"}}


def test_the_path_and_the_matrix_of_a_pool(tmp_path):
    graph = X + floats("plain", "Neg", "x") + GET + handle("v") + call("bad", "get", {"v": RESOURCE})
    report = tfacts.load(save(tmp_path, meta_graph(graph, serves("a", "bad", "x") + OTHERS))).check()
    paths = {finding.rule: [step.text for step in finding.path] for finding in report.findings}
    assert paths == {
        "uninitialized-variable": ["a request", "StatefulPartitionedCall 'bad' calls @get", "ReadVariableOp 'read'"],
        "missing-signature": [],
    }
    assert report.resources == (("v", "v", "variable", (("any of 21 signatures", True, False),)),)
