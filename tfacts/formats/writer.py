"""A module as a SavedModel, MetaGraphDef or GraphDef message, and that as bytes."""

from __future__ import annotations

from collections.abc import Iterator

from google.protobuf import text_format
from google.protobuf.message import EncodeError

from tfacts.formats.collections import patch_collections
from tfacts.formats.entry_export import patch_assets, patch_init_op, patch_signatures
from tfacts.formats.graph_export import export_graph
from tfacts.formats.malformed import Malformed, refusing_at
from tfacts.formats.messages import Message, copy_of, new_message, pool
from tfacts.formats.origin import Origin
from tfacts.formats.source import origin_of, require_chosen
from tfacts.formats.training import serving_part
from tfacts.formats.varints import format_varint
from tfacts.ir.core import Module
from tfacts.ir.entry_points import ASSET, ENTRY_POINT, Asset, EntryPoint, GraphNames
from tfacts.ir.functions import symbol_name
from tfacts.ir.serving import dropped_meta_graphs, is_for_serving

_MOST_BYTES = 2**31 - 1
_TOO_LARGE = "the result is over 2 GB, which TensorFlow cannot read"


def export_message(module: Module, kind: str) -> Message:
    """Build a message of this kind. What the input held beside the graph is kept, if the message has a field for it."""
    require_chosen(module)
    origin = origin_of(module)
    model = _without_graph(origin)
    meta_graph = model.meta_graphs[origin.meta_graph_index if origin else 0]
    if is_for_serving(module):
        _drop_training(meta_graph, module)
    export_graph(module, meta_graph.graph_def)
    entries = [EntryPoint.of(op) for op in module.root.body if op.name == ENTRY_POINT]
    init = [target for entry in entries if entry.role == "init" for target in entry.targets]
    with refusing_at(module.root.location):
        if kind == "GraphDef":
            if origin and init and init != origin.init:
                raise Malformed(
                    "the result needs an init op to run, and a GraphDef cannot name one; "
                    "use --to saved-model, or --init with a NoOp that you run after loading"
                )
            return meta_graph.graph_def
        _check_describable(module, entries, origin, kind)
        _patch_meta_graph(meta_graph, module, entries, origin)
    if kind == "MetaGraphDef":
        return meta_graph
    if not meta_graph.meta_info_def.tags and not module.surroundings.is_saved_model:
        meta_graph.meta_info_def.tags.append("serve")
    for index in reversed(dropped_meta_graphs(module) if origin else ()):
        del model.meta_graphs[index]
    return model


def _drop_training(meta_graph: Message, module: Module) -> None:
    part = serving_part(meta_graph, module)
    part.graph_def.CopyFrom(meta_graph.graph_def)
    part.graph_def.ClearField("debug_info")
    if part.graph_def.HasField("library"):
        part.graph_def.library.ClearField("registered_gradients")
    functions = {symbol_name(op) for op in module.root.body if op.name == "tfg.func"}
    for name in set(part.meta_info_def.function_aliases) - functions:
        del part.meta_info_def.function_aliases[name]
    meta_graph.CopyFrom(part)


def _without_graph(origin: Origin | None) -> Message:
    """The file's message as a SavedModel, without the nodes and functions that the module stands for."""
    model = new_message("SavedModel")
    kind = origin and origin.kind
    if origin and kind == "SavedModel":
        model.CopyFrom(origin.message)
    else:
        model.saved_model_schema_version = 1
        meta_graph = model.meta_graphs.add()
        if origin:
            (meta_graph.graph_def if kind == "GraphDef" else meta_graph).CopyFrom(origin.message)
    graph = model.meta_graphs[origin.meta_graph_index if origin else 0].graph_def
    if graph.node:  # Clearing a field would make an absent graph present.
        graph.ClearField("node")
    if graph.HasField("library"):
        graph.library.ClearField("function")
    return copy_of(model)  # Protobuf frees cleared fields only when the whole message is dropped.


def _check_describable(module: Module, entries: list[EntryPoint], origin: Origin | None, kind: str) -> None:
    if kind == "SavedModel" and not entries and not module.surroundings.is_saved_model:
        raise Malformed("a SavedModel needs a signature; name its tensors with --input and --output")
    has_files = any(entry.role == "restore" for entry in entries) or any(op.name == ASSET for op in module.root.body)
    if has_files and (origin is None or (kind == "SavedModel" and module.surroundings.folder is None)):
        raise Malformed("this input comes without its checkpoint and assets; rewrite the SavedModel's folder instead")


def _patch_meta_graph(meta_graph: Message, module: Module, entries: list[EntryPoint], origin: Origin | None) -> None:
    names = GraphNames(module.root)
    if entries:
        patch_signatures(meta_graph, entries, names)
        patch_assets(meta_graph, [Asset.of(op) for op in module.root.body if op.name == ASSET])
    gone = {node.name for node in origin.graph.node} - names.nodes.keys() if origin else set()
    patch_collections(meta_graph, names.nodes, gone)
    if steps := [entry for entry in entries if entry.role == "init" and entry.targets]:
        targets = tuple(target for entry in steps for target in entry.targets)
        had_objects = bool(origin and origin.meta_graph and origin.meta_graph.HasField("object_graph_def"))
        patch_init_op(meta_graph, steps[0]._replace(targets=targets), names, had_objects and is_for_serving(module))
    if origin and (listed := meta_graph.meta_info_def.stripped_op_list.op):
        unused = _op_types(origin.graph) - _op_types(meta_graph.graph_def)
        for index in reversed(range(len(listed))):
            if listed[index].name in unused:
                del listed[index]


def _op_types(graph: Message) -> set[str]:
    return {node.op for nodes in (graph.node, *(each.node_def for each in graph.library.function)) for node in nodes}


def serialize(message: Message, as_text: bool) -> Iterator[bytes]:
    """Yield the bytes in pieces, to avoid another copy of a large graph. This clears the nodes of a GraphDef."""
    if as_text:
        known = copy_of(message)
        known.DiscardUnknownFields()
        if known.ByteSize() != message.ByteSize():
            raise Malformed("the model has fields that tfacts does not know, and text would lose them; write a .pb")
        yield text_format.MessageToString(message, descriptor_pool=pool()).encode()
        return
    size = 0
    try:
        for piece in _pieces(message):
            size += len(piece)
            if size > _MOST_BYTES:
                raise Malformed(_TOO_LARGE)
            yield piece
    except EncodeError:
        raise Malformed(_TOO_LARGE) from None


def _pieces(message: Message) -> Iterator[bytes]:
    if message.DESCRIPTOR.name == "GraphDef":
        for node in message.node:
            data = node.SerializeToString(deterministic=True)
            yield b"\x0a" + format_varint(len(data))  # the field `node`
            yield data
        message.ClearField("node")
    yield message.SerializeToString(deterministic=True)
