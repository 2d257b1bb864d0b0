"""Reads a SavedModel, MetaGraphDef or GraphDef, binary or text."""

from __future__ import annotations

import re
from collections.abc import Sequence

from google.protobuf import empty_pb2, unknown_fields
from google.protobuf.message import DecodeError

from tfacts.diagnostics import InputError, Source
from tfacts.graphdef import meta_graphs
from tfacts.graphdef.formats import ONNX
from tfacts.graphdef.importer import import_graph
from tfacts.graphdef.messages import Message, new_message, pool
from tfacts.graphdef.source import GraphSource
from tfacts.ir.core import Module, Surroundings
from tfacts.ir.entry_points import EntryPoint
from tfacts.ops.registry import op_def

_ONNX_GRAPH_FIELD = 7


def parse_binary(place: str, data: bytes) -> Message:
    """Nothing in the encoding says which message it is, so each is tried until one makes sense."""
    for name in ("SavedModel",) if data.startswith(b"\x08") else ("GraphDef", "MetaGraphDef", "SavedModel"):
        message = new_message(name)
        try:
            message.ParseFromString(data)
        except DecodeError:
            continue
        if _holds_graph(message):
            return message
    try:
        fields = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(data))
    except DecodeError:
        raise InputError(
            place, "this file is truncated or corrupt, or is no TensorFlow model; copy or export it again"
        ) from None
    if data.startswith(b"\x08") and any(fields[i].field_number == _ONNX_GRAPH_FIELD for i in range(len(fields))):
        raise InputError(place, ONNX)
    raise InputError(
        place, "this protobuf holds no TensorFlow graph; if it is a truncated model, copy or export it again"
    )


def _holds_graph(message: Message) -> bool:
    if message.DESCRIPTOR.name == "SavedModel":
        return any(each.HasField("graph_def") for each in message.meta_graphs)
    graph = message.graph_def if message.DESCRIPTOR.name == "MetaGraphDef" else message
    if not graph.node:
        return any(re.fullmatch(r"[ -~]+", function.signature.name) for function in graph.library.function)
    return re.fullmatch(r"[ -~]+", graph.node[0].op) is not None


def parse_text(source: Source, name: str) -> Message:
    from google.protobuf import text_format

    try:
        return text_format.Merge(source.text, new_message(name), descriptor_pool=pool())
    except text_format.ParseError as error:
        place = f"{source.name}:{error.GetLine()}:{error.GetColumn() or 1}" if error.GetLine() else source.name
        cause = re.sub(r"^\d+(?::\d+)? : (?:'.*': )?", "", str(error))
        raise InputError(place, f"this {name} is malformed or truncated: {cause}") from None
    except (RecursionError, ValueError) as error:
        raise InputError(source.name, f"this {name} is malformed: {error}") from None


def import_message(
    place: str,
    message: Message,
    *,
    tags: Sequence[str] | None,
    inputs: Sequence[str],
    outputs: Sequence[str],
    init: Sequence[str],
) -> Module:
    """`inputs` and `outputs` make one signature, which replaces the model's own; `init` replaces its init op."""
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
    source = GraphSource(place, message)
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
