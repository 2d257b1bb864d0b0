"""Chooses the graph of a message and its entry points, and imports them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from tfacts.formats import meta_graphs
from tfacts.formats.collections import mentions
from tfacts.formats.constants import HeldTensor
from tfacts.formats.importer import import_graph
from tfacts.formats.messages import Message, copy_of, new_message
from tfacts.formats.origin import Origin
from tfacts.formats.source import GraphSource, Selection
from tfacts.ir.core import Module
from tfacts.ir.entry_points import ASSET, ENTRY_POINT, Asset, EntryPoint, GraphNames, describe_as
from tfacts.ir.surroundings import Surroundings
from tfacts.ops.registry import op_def
from tfacts.support.diagnostics import InputError
from tfacts.support.paths import AnyPath

# A parsed node takes several times its bytes in the file, so a graph of many nodes is kept as those bytes.
_PARSED_NODE_BYTES = 500
_LEAST_SAVED_BYTES = 20_000_000


def import_message(place: str, file: AnyPath, message: Message, selection: Selection, encoded: bytes | None) -> Module:
    """`encoded` has the bytes that the message was parsed from, unless they are text."""
    tags, inputs, outputs, init = selection
    kind = message.DESCRIPTOR.name
    if kind == "GraphDef" and tags is not None:
        raise InputError(place, "this is a GraphDef, which has no tags to choose by")
    if kind == "GraphDef":
        index, meta_graph, graph = 0, new_message("MetaGraphDef"), message
    else:
        choices = message.meta_graphs if kind == "SavedModel" else [message]
        index = meta_graphs.choose_meta_graph(place, choices, tags)
        meta_graph, graph = choices[index], choices[index].graph_def
    entries = [_signature(graph, inputs, outputs)] if outputs else list(meta_graphs.signatures(meta_graph))
    if (inputs and not outputs) or (init and not entries):
        raise InputError(place, "--input and --init need --output, to say what a request fetches")
    assets, init_op = [], None
    if entries or kind == "SavedModel":  # Otherwise any node may be fetched, and the whole graph is one request.
        init_op = meta_graphs.load_step("init", init) if init else meta_graphs.init_op(meta_graph)
        entries += filter(None, (meta_graphs.restore_op(meta_graph), init_op))
        assets = meta_graphs.assets(meta_graph)
    is_guess = kind == "SavedModel" and tags is None and meta_graphs.tags_of(meta_graph) != meta_graphs.SERVING_TAGS
    init_nodes = list(init_op.targets) if init_op else []
    origin = Origin(file.absolute(), message, index, encoded is None, init_nodes, is_guess)
    source = GraphSource(place, origin)
    module = import_graph(source, graph, entries, assets)
    given_roles = [role for role, names in (("signature", outputs), ("init", init)) if names]
    _mark_missing_names(module, [*entries, *assets], given_roles)
    variables = [node.variable.name for node in meta_graph.object_graph_def.nodes if node.HasField("variable")]
    if encoded and len(source.templates) * _PARSED_NODE_BYTES > 2 * len(encoded) + _LEAST_SAVED_BYTES:
        origin.keep_as(encoded)
        module = module._replace(
            constants=[HeldTensor(copy_of(each.tensor)) for each in module.constants if isinstance(each, HeldTensor)]
        )
    beside = origin.meta_graph or new_message("MetaGraphDef"), origin.graph_in(origin.outline)
    return module._replace(
        surroundings=Surroundings(kind == "SavedModel", variables, mentions=partial(mentions, *beside))
    )


def _mark_missing_names(module: Module, described: Sequence[EntryPoint | Asset], given_roles: Sequence[str]) -> None:
    """A wrong name in the model is for `check` to report. One that the user gave is refused."""
    names = GraphNames(module.root)
    ops = (op for op in module.root.body if op.name in (ENTRY_POINT, ASSET))
    for op, each in zip(ops, described, strict=True):
        if missing := each.missing_from(names):
            if isinstance(each, EntryPoint) and each.role in given_roles:
                raise names.refusal(op, min(missing))
            describe_as(op, each._replace(missing=missing))


def _signature(graph: Message, inputs: Sequence[str], outputs: Sequence[str]) -> EntryPoint:
    """An output that is written `^node`, or that is a node without results, is run for its effects."""
    without_results = {node.name for node in graph.node if (found := op_def(node.op)) and not found.outputs}
    targets = [name.removeprefix("^") for name in outputs if name.startswith("^") or name in without_results]
    fetches = {name: name for name in outputs if name.removeprefix("^") not in targets}
    return EntryPoint("main", "signature", {name: name for name in inputs}, fetches, targets)
