"""The entry points and assets that a MetaGraphDef declares."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from google.protobuf.message import DecodeError

from tfacts.formats.dtypes import element_type
from tfacts.formats.messages import Message, new_message
from tfacts.ir.entry_points import Asset, EntryPoint, TensorSpec, split_tensor_name
from tfacts.support.diagnostics import InputError, suggestion

SERVING_TAGS = frozenset({"serve"})
INIT_SIGNATURE = "__saved_model_init_op"
TRAIN_SIGNATURE = "__saved_model_train_op"
ASSET_COLLECTION = "saved_model_assets"
INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")  # in the order in which the loader tries them
_TOO_LARGE = 10**18  # for a size in MLIR text


def tags_of(meta_graph: Message) -> frozenset[str]:
    return frozenset(meta_graph.meta_info_def.tags)


def choose_meta_graph(place: str, meta_graphs: Sequence[Message], tags: Sequence[str] | None) -> int:
    """The first with exactly these tags. Without `tags`, the one that a server takes, or else the nearest to that."""
    offered = list(map(tags_of, meta_graphs))
    if tags is None:
        return min(range(len(offered)), key=lambda index: _distance_from_serving(offered[index]))
    if frozenset(tags) in offered:
        return offered.index(frozenset(tags))
    wanted = ",".join(sorted(set(tags)))
    hint = suggestion(wanted, (",".join(sorted(each)) for each in offered))
    raise InputError(place, f"no MetaGraph has exactly the tags '{wanted}'; use {tag_choices(meta_graphs)}{hint}")


def _distance_from_serving(tags: frozenset[str]) -> tuple[bool, bool, int]:
    return not tags >= SERVING_TAGS, not tags.isdisjoint(("train", "eval")), len(tags)


def tag_choices(meta_graphs: Sequence[Message]) -> str:
    return " or ".join(f"--tags '{','.join(each.meta_info_def.tags)}'" for each in meta_graphs)


def signatures(meta_graph: Message) -> Iterator[EntryPoint]:
    for name in sorted(set(meta_graph.signature_def) - {INIT_SIGNATURE, TRAIN_SIGNATURE}):
        signature = meta_graph.signature_def[name]
        yield EntryPoint(
            name,
            "signature",
            tensors_of(signature.inputs),
            tensors_of(signature.outputs),
            method=signature.method_name,
            inputs={entry_key(key): spec_of(info) for key, info in signature.inputs.items()},
            outputs={entry_key(key): spec_of(info) for key, info in signature.outputs.items()},
        )


def entry_key(key: str) -> str:
    """A signature's key as an entry point has it. MLIR allows no empty one."""
    return key or "_"


def spec_of(info: Message) -> TensorSpec:
    is_ranked = info.HasField("tensor_shape") and not info.tensor_shape.unknown_rank
    sizes = (f"{each.size}x" if 0 <= each.size < _TOO_LARGE else "?x" for each in info.tensor_shape.dim)
    shape = "".join(sizes) if is_ranked else "*x"
    return TensorSpec(f"tensor<{shape}{element_type(info.dtype)}>", _encoding(info))


def _encoding(info: Message) -> str:
    if not info.HasField("composite_tensor"):
        return "sparse" if info.HasField("coo_sparse") else "dense"
    spec = info.composite_tensor.type_spec
    return {spec.SPARSE_TENSOR_SPEC: "sparse", spec.RAGGED_TENSOR_SPEC: "ragged"}.get(spec.type_spec_class, "composite")


def tensors_of(infos: Mapping[str, Message]) -> dict[str, str]:
    return {key: getattr(holder, field) for key, holder, field in tensor_slots(infos)}


def tensor_slots(infos: Mapping[str, Message]) -> Iterator[tuple[str, Message, str]]:
    """Each tensor's key, and the message and field that hold its name."""
    return (slot for name in sorted(infos) for slot in _components(entry_key(name), infos[name]))


def _components(key: str, info: Message) -> Iterator[tuple[str, Message, str]]:
    """A sparse or composite tensor is several tensors."""
    if _encoding(info) == "dense":
        yield key, info, "name"
    for part in ("indices", "values", "dense_shape") if info.HasField("coo_sparse") else ():
        yield f"{key}/{part}", info.coo_sparse, f"{part}_tensor_name"
    for index, component in enumerate(info.composite_tensor.components):
        yield from _components(f"{key}/{index}", component)


def restore_op(meta_graph: Message) -> EntryPoint | None:
    if not meta_graph.HasField("saver_def"):
        return None
    saver = meta_graph.saver_def
    feeds = {"checkpoint": saver.filename_tensor_name} if saver.filename_tensor_name else {}
    return load_step("restore", [saver.restore_op_name] if saver.restore_op_name else [])._replace(feeds=feeds)


def init_op(meta_graph: Message) -> EntryPoint | None:
    """The loader looks in one place only. If it would refuse what is there, all of that counts as the init op."""
    wrong_keys: Sequence[str] = ()
    holder: str | None = INIT_SIGNATURE
    if INIT_SIGNATURE in meta_graph.signature_def:
        outputs = meta_graph.signature_def[INIT_SIGNATURE].outputs
        wrong_keys = () if INIT_SIGNATURE in outputs else tuple(sorted(outputs))
        names = [outputs[key].name for key in wrong_keys or [INIT_SIGNATURE] if key in outputs]
    elif holder := next((key for key in INIT_COLLECTIONS if key in meta_graph.collection_def), None):
        names = list(meta_graph.collection_def[holder].node_list.value)
    else:
        return None
    if names == [""] and not wrong_keys:  # The loader takes this for no op.
        return None
    return load_step("init", names)._replace(holder=holder, wrong_keys=wrong_keys)


def load_step(role: str, targets: Sequence[str]) -> EntryPoint:
    nodes = tuple(map(_target_node, targets))
    return EntryPoint(nodes[0] if nodes else role, role, {}, {}, nodes)


def _target_node(target: str) -> str:
    """`^node:0` names no node, so it stays as it is."""
    if target.startswith("^"):
        return target if ":" in target else target[1:]
    return split_tensor_name(target)[0]


def asset_messages(meta_graph: Message) -> list[Message | None]:
    """The AssetFileDefs that the loader reads, with None for an entry of the collection that holds none."""
    if meta_graph.asset_file_def or ASSET_COLLECTION not in meta_graph.collection_def:
        return list(meta_graph.asset_file_def)
    return list(map(_unpacked, meta_graph.collection_def[ASSET_COLLECTION].any_list.value))


def _unpacked(packed: Message) -> Message | None:
    if not packed.type_url.endswith("/tensorflow.AssetFileDef"):
        return None
    try:
        return new_message("AssetFileDef").FromString(packed.value)
    except DecodeError:
        return None


def asset_of(message: Message) -> Asset:
    return Asset(message.tensor_info.name, message.filename)


def assets(meta_graph: Message) -> list[Asset]:
    return [asset_of(each) for each in asset_messages(meta_graph) if each is not None]
