"""Parses a binary SavedModel, MetaGraphDef or GraphDef."""

from __future__ import annotations

import re

from google.protobuf import empty_pb2, unknown_fields
from google.protobuf.message import DecodeError

from tfacts.formats.detection import explain_unreadable
from tfacts.formats.messages import Message, parse_as

_ONNX_GRAPH_FIELD = 7


def parse_tagged_model(data: bytes) -> Message | None:
    """The SavedModel that the loader would see, if that has a MetaGraph for serving. Then nothing need be guessed."""
    model = parse_as("SavedModel", data)
    return (
        model if model is not None and any("serve" in each.meta_info_def.tags for each in model.meta_graphs) else None
    )


def parse_binary(place: str, data: bytes) -> Message:
    """Nothing in the encoding says which message it is, so each is tried until one makes sense."""
    for kind in ("SavedModel",) if data.startswith(b"\x08") else ("GraphDef", "MetaGraphDef", "SavedModel"):
        message = parse_as(kind, data)
        if message is not None and _holds_graph(message):
            return message
    try:
        fields = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(data))
    except DecodeError:
        raise explain_unreadable(place, is_protobuf=False, looks_like_onnx=False) from None
    has_onnx_graph = any(fields[index].field_number == _ONNX_GRAPH_FIELD for index in range(len(fields)))
    raise explain_unreadable(place, is_protobuf=True, looks_like_onnx=data.startswith(b"\x08") and has_onnx_graph)


def _holds_graph(message: Message) -> bool:
    if message.DESCRIPTOR.name == "SavedModel":
        return any(each.HasField("graph_def") or each.meta_info_def.tags for each in message.meta_graphs)
    graph = message.graph_def if message.DESCRIPTOR.name == "MetaGraphDef" else message
    names = (node.op for node in graph.node) if graph.node else (each.signature.name for each in graph.library.function)
    return any(re.fullmatch(r"[ -~]+", name) for name in names)
