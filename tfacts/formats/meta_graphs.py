"""The entry points and assets that a MetaGraphDef declares."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from google.protobuf.message import DecodeError

from tfacts.formats.messages import Message, new_message
from tfacts.ir.entry_points import Asset, EntryPoint, split_tensor_name
from tfacts.support.diagnostics import InputError

INIT_SIGNATURE = "__saved_model_init_op"
TRAIN_SIGNATURE = "__saved_model_train_op"
INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")  # in the order in which the loader tries them


def choose_meta_graph(place: str, meta_graphs: Sequence[Message], tags: Sequence[str] | None) -> int:
    if tags is None and len(meta_graphs) == 1:
        return 0
    wanted = {"serve"} if tags is None else set(tags)
    for index, meta_graph in enumerate(meta_graphs):
        if set(meta_graph.meta_info_def.tags) == wanted:
            return index
    choices = " or ".join(f"--tags '{','.join(each.meta_info_def.tags)}'" for each in meta_graphs)
    raise InputError(place, f"no MetaGraph has exactly the tags '{','.join(sorted(wanted))}'; use {choices}")


def signatures(meta_graph: Message) -> Iterator[EntryPoint]:
    for name in sorted(set(meta_graph.signature_def) - {INIT_SIGNATURE, TRAIN_SIGNATURE}):
        signature = meta_graph.signature_def[name]
        yield EntryPoint(name, "signature", tensors_of(signature.inputs), tensors_of(signature.outputs))


def tensors_of(infos: Mapping[str, Message]) -> dict[str, str]:
    return {key: getattr(holder, field) for key, holder, field in tensor_slots(infos)}


def tensor_slots(infos: Mapping[str, Message]) -> Iterator[tuple[str, Message, str]]:
    """Each tensor's key, and the message and field that hold its name."""
    return (slot for name in sorted(infos) for slot in _components(name or "_", infos[name]))


def _components(key: str, info: Message) -> Iterator[tuple[str, Message, str]]:
    """A sparse or composite tensor is several tensors."""
    if info.name:
        yield key, info, "name"
    for part in ("indices", "values", "dense_shape") if info.HasField("coo_sparse") else ():
        yield f"{key}/{part}", info.coo_sparse, f"{part}_tensor_name"
    for index, component in enumerate(info.composite_tensor.components):
        yield from _components(f"{key}/{index}", component)


def restore_op(meta_graph: Message) -> Iterator[EntryPoint]:
    saver = meta_graph.saver_def
    if saver.restore_op_name:
        feeds = {"checkpoint": saver.filename_tensor_name} if saver.filename_tensor_name else {}
        yield load_step("restore", [saver.restore_op_name])._replace(feeds=feeds)


def init_targets(meta_graph: Message) -> list[str]:
    if INIT_SIGNATURE in meta_graph.signature_def:
        return list(tensors_of(meta_graph.signature_def[INIT_SIGNATURE].outputs).values())
    collections = meta_graph.collection_def
    return next((list(collections[key].node_list.value) for key in INIT_COLLECTIONS if key in collections), [])


def load_step(role: str, targets: Sequence[str]) -> EntryPoint:
    nodes = [split_tensor_name(target.removeprefix("^"))[0] for target in targets]
    return EntryPoint(nodes[0], role, {}, {}, nodes)


def assets(place: str, meta_graph: Message) -> list[Asset]:
    declared = list(meta_graph.asset_file_def)
    if not declared and "saved_model_assets" in meta_graph.collection_def:
        try:
            packed = meta_graph.collection_def["saved_model_assets"].any_list.value
            declared = [new_message("AssetFileDef").FromString(each.value) for each in packed]
        except DecodeError:
            raise InputError(place, "the collection 'saved_model_assets' is corrupt") from None
    return list(dict.fromkeys(Asset(each.tensor_info.name, each.filename) for each in declared))
