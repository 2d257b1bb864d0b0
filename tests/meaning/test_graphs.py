"""The two graph passes keep every data and control dependency."""

from meaning.dependencies import control_edges, data_edges, graphs, members, name, order
from meaning.sampling import shares
from meaning.tfg_graphs import tfg_graphs
from meaning.tpu_graphs import tpu_graphs

import tfacts


def check_legalization(text):
    model = tfacts.parse(text)
    rewritten = model.rewrite("tfe-legalize-tfg")
    before, after = graphs(model), graphs(rewritten)
    assert before.keys() == after.keys()
    for function, graph in before.items():
        assert after[function].owner.name == "tf_executor.graph"
        assert nodes(after[function]) - {"end"} == nodes(graph) - {"end"}
        assert data_edges(after[function]) == data_edges(graph)
        assert control_edges(after[function]) == control_edges(graph)
    printed = rewritten.to_mlir()
    return [part for part in ("island(", "NextIteration.Sink", "tf.LegacyCall", "Switch") if part in printed]


def test_legalization_keeps_every_node_and_edge_and_adds_none():
    share = shares(tfg_graphs(), 50, check_legalization)
    assert share["island("] > 0.5
    assert min(share["NextIteration.Sink"], share["tf.LegacyCall"], share["Switch"]) > 0.15


def check_coarsening(text):
    model = tfacts.parse(text)
    try:
        rewritten = model.rewrite("tf-executor-tpu-v1-island-coarsening")
    except tfacts.RewriteRefused as refusal:
        assert "inconsistent cluster info" in str(refusal)  # glue may serve two clusters, but there is no cycle
        return ["refused"]
    before, after = graphs(model)["main"], graphs(rewritten)["main"]
    kept = nodes(after)
    assert nodes(before) - kept <= {name(op) for node in before for op in members(node) if is_host_identity(op)}
    assert data_edges(after, is_host_identity) == data_edges(before, is_host_identity)
    assert {pair for pair in order(before) if kept.issuperset(pair)} <= order(after)

    clusters = [{cluster(op) for op in members(node)} - {None} for node in after]
    assert sum(map(len, clusters)) == len(set().union(*clusters)), "a cluster is still in several islands"
    assert max(map(len, clusters)) == 1, "two clusters share an island"
    merged = [node for node in after if len(members(node)) > 1]
    outcomes = {
        "merged": merged,
        "with control inputs": any(node.operands for node in merged),
        "with glue": any(cluster(op) is None for node in merged for op in members(node)),
    }
    return [label for label, holds in outcomes.items() if holds]


def test_coarsening_keeps_every_value_and_every_order():
    share = shares(tpu_graphs(), 100, check_coarsening)
    assert share["merged"] > 0.7
    assert min(share["with control inputs"], share["with glue"]) > 0.1


def nodes(graph):
    return {name(op) for node in graph for op in members(node)}


def cluster(op):
    return op.attributes.get("_replication_info")


def is_host_identity(op):
    """The pass erases these from the islands that it merges."""
    return op.name == "tf.Identity" and cluster(op) is None
