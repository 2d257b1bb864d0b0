"""Makes the signatures, the init op and the assets of a MetaGraphDef agree with a module's entry points."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from tfacts.formats.dtypes import REFERENCE_OFFSET, type_number
from tfacts.formats.malformed import Malformed
from tfacts.formats.messages import Message
from tfacts.formats.meta_graphs import (
    ASSET_COLLECTION,
    INIT_COLLECTIONS,
    INIT_SIGNATURE,
    asset_messages,
    asset_of,
    assets,
    entry_key,
    init_op,
    signatures,
    spec_of,
    tensor_slots,
)
from tfacts.ir.core import Value
from tfacts.ir.entry_points import Asset, EntryPoint, GraphNames, TensorSpec, split_tensor_name
from tfacts.ir.graph_nodes import STORES_VALUES
from tfacts.ir.symbols import free_name
from tfacts.ir.types import StatedShape, as_tensor, dereference, element_type, is_reference


def patch_signatures(meta_graph: Message, entries: Sequence[EntryPoint], names: GraphNames) -> None:
    wanted = {entry.name: entry for entry in entries if entry.role == "signature"}
    for declared in list(signatures(meta_graph)):
        entry = wanted.get(declared.name)
        if entry and (entry.feeds.keys(), entry.fetches.keys()) == (declared.feeds.keys(), declared.fetches.keys()):
            signature = meta_graph.signature_def[entry.name]
            _patch_specs(signature.inputs, entry.inputs)
            _patch_specs(signature.outputs, entry.outputs)
            _patch_outputs(signature.outputs, wanted.pop(entry.name).fetches, names)
        else:
            del meta_graph.signature_def[declared.name]
    for entry in wanted.values():
        if entry.targets:
            raise Malformed(f"a signature can only fetch tensors, and '{entry.targets[0]}' is a node")
        # `--output` makes a signature called `main`, and a server looks for the default one.
        signature = meta_graph.signature_def["serving_default" if entry.name == "main" else entry.name]
        signature.method_name = "tensorflow/serving/predict" if entry.method is None else entry.method
        sides = (signature.inputs, entry.feeds, entry.inputs), (signature.outputs, entry.fetches, entry.outputs)
        for infos, tensors, specs in sides:
            for key, tensor in tensors.items():
                is_declared = entry.method is not None and key in specs and element_type(specs[key].type) != "none"
                name = tensor if is_declared else "{}:{}".format(*split_tensor_name(tensor))
                _describe(infos[key.removesuffix(":0")], name, names.tensor(tensor), specs.get(key))


def _patch_specs(infos: Mapping[str, Message], specs: Mapping[str, TensorSpec]) -> None:
    for key, info in infos.items():
        if (spec := specs.get(entry_key(key))) and spec != (stated := spec_of(info)):
            info.dtype = type_number(element_type(spec.type))
            if (new := as_tensor(spec.type)) and (old := as_tensor(stated.type)) and new.shape != old.shape:
                _fill_shape(info.tensor_shape, new.shape)


def _fill_shape(message: Message, shape: StatedShape) -> None:
    """The dimensions that are there keep their names."""
    message.unknown_rank = shape is None
    del message.dim[len(shape or ()) :]
    for axis, size in enumerate(shape or ()):
        (message.dim[axis] if axis < len(message.dim) else message.dim.add()).size = -1 if size is None else size


def _patch_outputs(infos: Message, fetches: Mapping[str, str], names: GraphNames) -> None:
    for key, holder, field in tensor_slots(infos):
        if getattr(holder, field) != fetches[key]:  # Even an empty name would add a field.
            setattr(holder, field, fetches[key])
        value = names.tensor(fetches[key])
        if field == "name" and holder.dtype > REFERENCE_OFFSET and value and not is_reference(value.type):
            holder.dtype -= REFERENCE_OFFSET


def _describe(info: Message, tensor: str, value: Value | None, spec: TensorSpec | None) -> None:
    """Write what the signature declared, or else what the graph says."""
    is_stated = spec is not None and element_type(spec.type) != "none"
    described = as_tensor(spec.type if spec and is_stated else value.type if value else "")
    if described is None:
        raise Malformed(f"a signature needs the type of '{tensor}', which is not known")
    info.name = tensor
    info.dtype = type_number(dereference(described.element))
    _fill_shape(info.tensor_shape, described.shape)


def patch_init_op(meta_graph: Message, entry: EntryPoint, names: GraphNames, lost_objects: bool) -> None:
    declared, targets = init_op(meta_graph), entry.targets
    is_same = (
        declared is not None
        and (declared.targets, declared.wrong_keys) == (targets, entry.wrong_keys)
        and (len(targets) == 1 or declared.holder == entry.holder)
    )
    # Of the ways to name an init op, only the signature works for a second model in one session.
    needs_signature = any(STORES_VALUES in names.nodes[each].attributes for each in targets if each in names.nodes)
    # Without objects, `tf.saved_model.load` offers it like any signature, and fails if it needs a placeholder.
    if needs_signature and not meta_graph.HasField("object_graph_def"):
        paths = (names.node(each.tensor) for each in assets(meta_graph))
        needs_signature = not lost_objects and not any(op and op.name == "tfg.Placeholder" for op in paths)
    if is_same and not needs_signature:
        return
    name = targets[0]
    if len(targets) > 1:  # a loader runs one node
        name = free_name("init", names.nodes)
        meta_graph.graph_def.node.add(name=name, op="NoOp", input=[f"^{each}" for each in targets])
    if needs_signature or INIT_SIGNATURE in meta_graph.signature_def:
        outputs = meta_graph.signature_def[INIT_SIGNATURE].outputs
        if INIT_SIGNATURE not in outputs:
            outputs.clear()
        output = outputs[INIT_SIGNATURE]
        output.name, output.tensor_shape.unknown_rank = name, True
    else:
        key = next((each for each in INIT_COLLECTIONS if each in meta_graph.collection_def), INIT_COLLECTIONS[0])
        meta_graph.collection_def[key].node_list.value[:] = [name]


def patch_assets(meta_graph: Message, declared: Sequence[Asset]) -> None:
    """Drop the repeats of an asset that the module declares once. The object graph names an asset by its index."""
    counts = Counter(asset._replace(missing=()) for asset in declared)
    places: dict[Asset | int, int] = {}
    new_indices, dropped = [], []
    for index, message in enumerate(asset_messages(meta_graph)):
        key = asset_of(message) if message is not None and counts[asset_of(message)] == 1 else index
        if key in places:
            dropped.append(index)
        new_indices.append(places.setdefault(key, len(places)))
    if not dropped:
        return
    listed = meta_graph.asset_file_def or meta_graph.collection_def[ASSET_COLLECTION].any_list.value
    for index in reversed(dropped):
        del listed[index]
    for node in meta_graph.object_graph_def.nodes:
        if node.HasField("asset") and 0 <= node.asset.asset_file_def_index < len(new_indices):
            node.asset.asset_file_def_index = new_indices[node.asset.asset_file_def_index]
