"""Chooses the graph of a message and its entry points, and imports them."""

from __future__ import annotations

from collections.abc import Sequence

from tfacts.diagnostics import InputError
from tfacts.graphdef import meta_graphs
from tfacts.graphdef.importer import import_graph
from tfacts.graphdef.messages import Message, new_message
from tfacts.graphdef.source import GraphSource, Selection
from tfacts.ir.core import Module, Surroundings
from tfacts.ir.entry_points import EntryPoint
from tfacts.ops.registry import op_def


def import_message(place: str, message: Message, selection: Selection) -> Module:
    tags, inputs, outputs, init = selection
    kind = message.DESCRIPTOR.name
    if kind == "GraphDef" and tags is not None:
        raise InputError(place, "this is a GraphDef, which has no tags to choose by")
    if kind == "GraphDef":
        meta_graph, graph = new_message("MetaGraphDef"), message
    else:
        meta_graph = meta_graphs.choose_meta_graph(
            place, message.meta_graphs if kind == "SavedModel" else [message], tags
        )
        graph = meta_graph.graph_def
    entries = [_signature(graph, inputs, outputs)] if outputs else list(meta_graphs.signatures(meta_graph))
    if (inputs and not outputs) or (init and not entries):
        raise InputError(place, "--input and --init need --output, to say what a request fetches")
    source = GraphSource(place)
    if not entries and kind != "SavedModel":  # any node may be fetched, so the graph is one request
        return import_graph(source, graph, [], [])
    entries += meta_graphs.restore_op(meta_graph)
    if targets := init or meta_graphs.init_targets(meta_graph):
        entries.append(meta_graphs.load_step("init", targets))
    module = import_graph(source, graph, entries, meta_graphs.assets(place, meta_graph))
    variables = [node.variable.name for node in meta_graph.object_graph_def.nodes if node.HasField("variable")]
    return module._replace(surroundings=Surroundings(kind == "SavedModel", variables))


def _signature(graph: Message, inputs: Sequence[str], outputs: Sequence[str]) -> EntryPoint:
    """An output that is written `^node`, or that is a node without results, is run for its effects."""
    without_results = {node.name for node in graph.node if (found := op_def(node.op)) and not found.outputs}
    targets = [name.removeprefix("^") for name in outputs if name.startswith("^") or name in without_results]
    fetches = {name: name for name in outputs if name.removeprefix("^") not in targets}
    return EntryPoint("main", "signature", {name: name for name in inputs}, fetches, targets)
