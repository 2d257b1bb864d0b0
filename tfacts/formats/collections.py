"""The collections of a MetaGraphDef, and what else names nodes from outside the graph."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from contextlib import suppress

from google.protobuf.message import DecodeError

from tfacts.formats.messages import Message, new_message
from tfacts.formats.meta_graphs import INIT_SIGNATURE, TRAIN_SIGNATURE, tensors_of
from tfacts.ir.attributes import as_dictionary, as_string
from tfacts.ir.core import Operation
from tfacts.ir.entry_points import split_tensor_name
from tfacts.ir.graph_nodes import VARIABLE_COLLECTIONS
from tfacts.ir.surroundings import Mention

# TensorFlow's Python loader parses the entries of these, and fails on one that names a missing node.
_ENTRY_TYPES = {
    "concatenated_variables": "VariableDef",
    "cond_context": "CondContextDef",
    "global_step": "VariableDef",
    "local_variables": "VariableDef",
    "metric_variables": "VariableDef",
    "model_variables": "VariableDef",
    "moving_average_variables": "VariableDef",
    "queue_runners": "QueueRunnerDef",
    "savers": "SaverDef",
    "trainable_resource_variables": "VariableDef",
    "trainable_variables": "VariableDef",
    "variables": "VariableDef",
    "while_context": "WhileContextDef",
}
_VARIABLE_PARTS = ("initializer", "snapshot", "initial_value")


def _parsed(collection: str, data: bytes) -> Message | None:
    with suppress(DecodeError):
        return new_message(_ENTRY_TYPES[collection]).FromString(data) if collection in _ENTRY_TYPES else None
    return None


def holds_nodes(key: str, collection: Message) -> bool:
    return key in _ENTRY_TYPES or collection.HasField("node_list")


def mentions(meta_graph: Message, graph: Message) -> Iterator[Mention]:
    for key, collection in sorted(meta_graph.collection_def.items()):
        yield from (Mention(key, "tensor" if ":" in name else "node", name) for name in collection.node_list.value)
        for data in collection.bytes_list.value if _ENTRY_TYPES.get(key) == "VariableDef" else ():
            if (variable := _parsed(key, data)) is not None:
                names = {part: getattr(variable, f"{part}_name") for part in _VARIABLE_PARTS}
                yield from (Mention(key, part, name, variable.variable_name) for part, name in names.items())
        for data in collection.bytes_list.value if key in ("cond_context", "while_context") else ():
            if (context := _parsed(key, data)) is not None:
                yield from (Mention(key, "tensor", name) for name in _strings(context) if ":" in name)
    saver, objects = meta_graph.saver_def, meta_graph.object_graph_def
    yield from (Mention("saver_def", "tensor", name) for name in (saver.filename_tensor_name, saver.save_tensor_name))
    for holder in (INIT_SIGNATURE, TRAIN_SIGNATURE):
        names = tensors_of(meta_graph.signature_def[holder].outputs) if holder in meta_graph.signature_def else {}
        names.pop(INIT_SIGNATURE, None)  # This one is an entry point.
        yield from (Mention(holder, "tensor" if ":" in name else "node", name) for name in names.values())
    yield from (Mention("object_graph_def", "node", each.constant.operation) for each in objects.nodes)
    yield from (Mention("object_graph_def", "function", name) for name in sorted(objects.concrete_functions))
    yield from (Mention("library", "function", each.gradient_func) for each in graph.library.registered_gradients)


def patch_collections(meta_graph: Message, nodes: Mapping[str, Operation], gone: Container[str]) -> None:
    """Drop the entries that name a node that is gone, and describe the variables as they are now."""

    def is_gone(name: str) -> bool:
        return split_tensor_name(name)[0] in gone

    _list_variables(meta_graph, nodes)
    for key, collection in list(meta_graph.collection_def.items()):
        kind = collection.WhichOneof("kind")
        if kind not in ("node_list", "bytes_list"):
            continue
        entries = getattr(collection, kind).value
        if kind == "node_list":
            kept = [name for name in entries if not is_gone(name)]
        else:
            parsed = ((data, _parsed(key, data)) for data in entries)
            kept = [
                data if entry is None else _described(entry, nodes) or data
                for data, entry in parsed
                if entry is None or not any(map(is_gone, _strings(entry)))
            ]
        if entries and not kept:
            del meta_graph.collection_def[key]
        else:
            entries[:] = kept


def _described(entry: Message, nodes: Mapping[str, Operation]) -> bytes | None:
    """The new entry of a variable that has become a resource."""
    if entry.DESCRIPTOR.name != "VariableDef" or entry.is_resource:
        return None
    node = nodes.get(split_tensor_name(entry.variable_name)[0])
    entry.is_resource = node is not None and node.name == "tfg.VarHandleOp"
    return entry.SerializeToString() if entry.is_resource else None


def _strings(message: Message) -> Iterator[str]:
    """The strings in a message that may name a node."""
    for field, content in message.ListFields():
        if isinstance(content, Mapping):
            yield from (name for pair in content.items() for name in pair)
            continue
        is_single = isinstance(content, str | int | float) or hasattr(content, "ListFields")
        for each in [content] if is_single else content:
            if field.message_type:
                yield from _strings(each)
            elif isinstance(each, str) and field.name not in ("context_name", "full_name"):
                yield each


def _list_variables(meta_graph: Message, nodes: Mapping[str, Operation]) -> None:
    """`tf.saved_model.load` gives a listed variable storage of its own. Any other is shared by name, between models."""
    for attribute, key in VARIABLE_COLLECTIONS.items():
        described = {name: op for name, op in nodes.items() if attribute in op.attributes}
        if not described:
            continue
        listed = meta_graph.collection_def[key].bytes_list.value
        entries = {
            split_tensor_name(entry.variable_name)[0]: (index, entry)
            for index, data in enumerate(listed)
            if (entry := _parsed(key, data)) is not None
        }
        for name, op in described.items():
            parts = {part: as_string(text) or "" for part, text in as_dictionary(op.attributes[attribute]).items()}
            if any(each and split_tensor_name(each)[0] not in nodes for each in parts.values()):
                continue  # A later pass has stopped initializing it.
            index, variable = entries.get(name) or (len(listed), new_message("VariableDef"))
            variable.variable_name, variable.is_resource = f"{name}:0", op.name == "tfg.VarHandleOp"
            for part in _VARIABLE_PARTS:
                setattr(variable, f"{part}_name", parts.get(part, ""))
            if index == len(listed):
                listed.append(b"")
            listed[index] = variable.SerializeToString()
