"""The releases that load a model are those in which `check` finds no error."""

import pytest
from graphs import (
    FLOAT,
    INT,
    RESOURCE,
    X,
    call,
    const,
    fetching,
    floats,
    function,
    handle,
    inner,
    meta_graph,
    node,
    save,
)

import tfacts
from tfacts.ops.releases import releases

INT64, INT16 = "type: DT_INT64", "type: DT_INT16"
NEGATE = floats("y", "Neg", "x")
NEWER = inner("off", "DisableCopyOnRead", "h") + inner("y", "Identity", "x", "^off", T=FLOAT)
CALL = handle("v") + function("f", {"x": FLOAT, "h": RESOURCE}, {"y": "y:output:0"}, NEWER)
TOP_K = const("k", "int_val: 1", "INT32") + floats("top", "TopKV2", "x", "k", index_type=INT64)
GATHER = const("ids", "", "INT16") + const("axis", "", "INT32")
GATHER += node("y", "GatherV2", "x", "ids", "axis", Tparams=FLOAT, Tindices=INT16, Taxis=INT)
CASES = {
    "plain": (NEGATE, "2.8", ""),
    "op": (CALL + call("y", "f", {"x": FLOAT, "v": RESOURCE}), "2.10", "2.9 lacks the op DisableCopyOnRead"),
    "op in the saver": (CALL + call("save", "f", {"x": FLOAT, "v": RESOURCE}) + NEGATE, "2.8", ""),
    "attribute": (TOP_K + node("y", "Neg", "top:1", T=INT64), "2.13", "2.12 lacks TopKV2 with index_type = int64"),
    "attribute of an unused output": (TOP_K + floats("y", "Neg", "top"), "2.8", ""),
    "kernel": (GATHER, "2.13", "2.12 lacks a CPU kernel for GatherV2 with Tindices = int16"),
    "graph version": (NEGATE + "versions { min_consumer: 1500 }", "2.14", "2.13 lacks graph version 1500"),
    "faulty": (node("y", "Neg", "x", T=INT), None, "the graph is faulty; see `tfacts check`"),
    "no release": (
        floats("y", "TPUReplicatedInput", "x", N="i: 1"),
        None,
        "2.22 lacks a CPU kernel for TPUReplicatedInput",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_oldest_release_agrees_with_check(tmp_path, name):
    graph, oldest, reason = CASES[name]
    folder = save(tmp_path, meta_graph(X + graph, fetching("y:0")))
    for judge in (None, "2.9"):
        summary = tfacts.load(folder, tf_version=judge).describe()
        assert (summary.oldest_release, summary.oldest_release_reason, summary.newest_release) == (oldest, reason, None)
    first = releases().index(oldest) if oldest else len(releases())
    for index in {0, first - 1, first, len(releases()) - 1} & set(range(len(releases()))):
        findings = tfacts.load(folder, tf_version=releases()[index]).check().findings
        assert any(each.severity == "error" and "uninitialized" not in each.rule for each in findings) == (
            index < first
        )
    needed = tfacts.load(folder).query("needs_release(release, _, _)").rows
    assert [release for (release,) in needed] == ([oldest] if oldest and reason else [])


def test_a_kernel_that_was_dropped_gives_a_newest_release(tmp_path):
    graph = X + node("y", "BoostedTreesBucketize", "x", "x", num_features="i: 1")
    summary = tfacts.load(save(tmp_path, meta_graph(graph, fetching("y:0")))).describe()
    assert (summary.oldest_release, summary.newest_release) == ("2.8", "2.8")


@pytest.mark.parametrize("declared", [[], ["M*"]])
def test_a_custom_op_is_needed_only_where_the_server_builds_it(tmp_path, declared):
    unused = function("f", {"x": FLOAT}, {"y": "x"}, inner("z", "MineToo", "x"))
    folder = save(tmp_path, meta_graph(X + node("y", "Mine", "x") + unused, fetching("y:0")))
    summary = tfacts.load(folder, custom_ops=declared).describe()
    assert (summary.custom_ops, summary.oldest_release) == (("Mine",), "2.8")
