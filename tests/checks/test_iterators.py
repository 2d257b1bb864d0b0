"""The check of iterators and queues."""

import pytest
from graphs import FLOAT, const, node, signature
from packages import package, summary

RULE = "unstarted-iterator"
ELEMENTS = {"output_types": f"list {{ {FLOAT} }}", "output_shapes": "list { shape {} }"}
DATASET = const("one") + node(
    "data", "TensorDataset", "one", Toutput_types=ELEMENTS["output_types"], output_shapes=ELEMENTS["output_shapes"]
)


def iterator(name, shared=""):
    return node(name, "IteratorV2", shared_name=f's: "{shared}"', container='s: ""', **ELEMENTS)


START = DATASET + node("start", "MakeIterator", "data", "it")
TAKE = node("take", "IteratorGetNext", "it", **ELEMENTS)
ITERATOR = iterator("it") + START + TAKE
QUEUE = (
    const("one")
    + node("it", "FIFOQueueV2", component_types=ELEMENTS["output_types"])
    + node("start", "QueueEnqueueV2", "it", "one", Tcomponents=ELEMENTS["output_types"])
    + node("take", "QueueDequeueV2", "it", component_types=ELEMENTS["output_types"])
)


@pytest.mark.parametrize(("graph", "cause"), [(ITERATOR, "iterator"), (QUEUE, "queue")])
def test_something_must_start_what_a_request_takes_from(tmp_path, graph, cause):
    assert summary(package(tmp_path, graph, (), ["take"]), RULE) == {("error", f"{cause}:it")}
    assert not summary(package(tmp_path, graph, ["start"], ["take"]), RULE)
    assert not summary(package(tmp_path, graph, (), ["start", "take"]), RULE)
    graph += node("started", "Identity", "one", "^start", T=FLOAT)
    other = signature("start", {}, {"y": "started:0"})
    assert summary(package(tmp_path, graph, (), ["take"], other), RULE) == {("warning", "other-signature:it")}


@pytest.mark.parametrize(("shared", "is_started"), [("both", True), ("", False)])
def test_iterators_are_one_by_their_shared_name(tmp_path, shared, is_started):
    graph = iterator("it", shared) + iterator("twin", shared) + DATASET + node("start", "MakeIterator", "data", "twin")
    assert bool(summary(package(tmp_path, graph + TAKE, ["start"], ["take"]), RULE)) != is_started


@pytest.mark.parametrize(
    ("waits_for", "expected"), [("taken", ("warning", "in-branch:it")), ("merged", ("error", "iterator:it"))]
)
def test_only_some_requests_take_a_branch(tmp_path, waits_for, expected):
    graph = iterator("it") + node("flag", "IsNan", "x", T=FLOAT) + node("switch", "Switch", "x", "flag", T=FLOAT)
    graph += node("taken", "Identity", "switch:1", T=FLOAT) + node(
        "merged", "Merge", "switch", "taken", T=FLOAT, N="i: 2"
    )
    graph += node("take", "IteratorGetNext", "it", f"^{waits_for}", **ELEMENTS)
    assert summary(package(tmp_path, graph, (), ["take"]), RULE) == {expected}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('op: "FIFOQueueV2" attr { key: "component_types" value { list {', "type: DT_INT32"),
        ('op: "QueueDequeueV2" input: "it"', 'attr { key: "timeout_ms" value { i: 5 } }'),
    ],
)
def test_the_ops_of_a_queue_state_its_types_and_no_timeout(tmp_path, old, new):
    assert not summary(package(tmp_path, QUEUE, ["start"], ["take"]), "invalid-attribute")
    faulty = package(tmp_path, QUEUE.replace(old, f"{old} {new}"), ["start"], ["take"])
    ((severity, *keys),) = summary(faulty, "invalid-attribute")
    assert severity == "error" and "value:take" in keys
