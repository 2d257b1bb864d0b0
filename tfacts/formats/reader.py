"""Parses a SavedModel, MetaGraphDef or GraphDef, binary or text."""

from __future__ import annotations

import re

from google.protobuf import empty_pb2, unknown_fields
from google.protobuf.message import DecodeError

from tfacts.formats.detection import explain_unreadable
from tfacts.formats.messages import Message, new_message, pool
from tfacts.support.diagnostics import InputError, Place, Source
from tfacts.support.limits import check_depth

_ONNX_GRAPH_FIELD = 7
_TEXT_STRUCTURE = re.compile(r"""([{<])|([}>])|#.*|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?""")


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
        raise explain_unreadable(place, is_protobuf=False, looks_like_onnx=False) from None
    has_onnx_graph = any(fields[index].field_number == _ONNX_GRAPH_FIELD for index in range(len(fields)))
    raise explain_unreadable(place, is_protobuf=True, looks_like_onnx=data.startswith(b"\x08") and has_onnx_graph)


def _holds_graph(message: Message) -> bool:
    if message.DESCRIPTOR.name == "SavedModel":
        return any(each.HasField("graph_def") for each in message.meta_graphs)
    graph = message.graph_def if message.DESCRIPTOR.name == "MetaGraphDef" else message
    if not graph.node:
        return any(re.fullmatch(r"[ -~]+", function.signature.name) for function in graph.library.function)
    return re.fullmatch(r"[ -~]+", graph.node[0].op) is not None


def parse_text(source: Source, name: str) -> Message:
    from google.protobuf import text_format

    _check_nesting(source)
    text = re.sub("[\udc80-\udcff]", lambda byte: f"\\{ord(byte[0]) & 0xFF:o}", source.text)  # what was not UTF-8
    try:
        return text_format.Merge(text, new_message(name), descriptor_pool=pool())
    except text_format.ParseError as error:
        place = f"{source.name}:{error.GetLine()}:{error.GetColumn() or 1}" if error.GetLine() else source.name
        cause = re.sub(r"^\d+(?::\d+)? : (?:'.*': )?", "", str(error))
        raise InputError(place, f"this {name} is malformed or truncated: {cause}") from None
    except (RecursionError, ValueError) as error:
        raise InputError(source.name, f"this {name} is malformed: {error}") from None


def _check_nesting(source: Source) -> None:
    depth = deepest = 0
    for match in _TEXT_STRUCTURE.finditer(source.text):
        depth += bool(match[1]) - bool(match[2])
        if depth > deepest:
            check_depth(deepest := depth, Place(source, match.start()), "this")
