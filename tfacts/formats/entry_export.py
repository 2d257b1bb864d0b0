"""Makes the signatures and the init op of a MetaGraphDef agree with a module's entry points."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tfacts.formats.dtypes import REFERENCE_OFFSET, type_number
from tfacts.formats.messages import Malformed, Message
from tfacts.formats.meta_graphs import INIT_COLLECTIONS, INIT_SIGNATURE, init_targets, signatures, tensor_slots
from tfacts.ir.core import Value
from tfacts.ir.entry_points import EntryPoint, GraphNames, split_tensor_name
from tfacts.ir.graph_nodes import LOCAL_VARIABLE
from tfacts.ir.symbols import free_name
from tfacts.ir.types import as_tensor, dereference, element_type, is_reference


def patch_signatures(meta_graph: Message, entries: Sequence[EntryPoint], names: GraphNames) -> None:
    wanted = {entry.name: entry for entry in entries if entry.role == "signature"}
    for declared in list(signatures(meta_graph)):
        entry = wanted.get(declared.name)
        if entry and (entry.feeds.keys(), entry.fetches.keys()) == (declared.feeds.keys(), declared.fetches.keys()):
            _patch_outputs(meta_graph.signature_def[entry.name].outputs, wanted.pop(entry.name).fetches, names)
        else:
            del meta_graph.signature_def[declared.name]
    for entry in wanted.values():
        if entry.targets:
            raise Malformed(f"a signature can only fetch tensors, and '{entry.targets[0]}' is a node")
        # `--output` makes a signature called `main`, and a server looks for the default one.
        signature = meta_graph.signature_def["serving_default" if entry.name == "main" else entry.name]
        signature.method_name = "tensorflow/serving/predict"
        for infos, tensors in ((signature.inputs, entry.feeds), (signature.outputs, entry.fetches)):
            for key, tensor in tensors.items():
                _describe(infos[key.removesuffix(":0")], tensor, names.tensor(tensor))


def _patch_outputs(infos: Message, fetches: Mapping[str, str], names: GraphNames) -> None:
    for key, holder, field in tensor_slots(infos):
        setattr(holder, field, fetches[key])
        value = names.tensor(fetches[key])
        if field == "name" and holder.dtype > REFERENCE_OFFSET and value and not is_reference(value.type):
            holder.dtype -= REFERENCE_OFFSET


def _describe(info: Message, tensor: str, value: Value | None) -> None:
    described = as_tensor(value.type) if value else None
    if value is None or described is None:
        raise Malformed(f"a signature needs the type of '{tensor}', which is not known")
    info.name = "{}:{}".format(*split_tensor_name(tensor))
    info.dtype = type_number(dereference(element_type(value.type)))
    info.tensor_shape.unknown_rank = described.shape is None
    for size in described.shape or ():
        info.tensor_shape.dim.add(size=-1 if size is None else size)


def patch_init_op(meta_graph: Message, targets: Sequence[str], names: GraphNames) -> None:
    """Record the init op as a signature, the only form that works for a second model in one session."""
    is_same = [split_tensor_name(each.removeprefix("^"))[0] for each in init_targets(meta_graph)] == list(targets)
    if is_same and not any(LOCAL_VARIABLE in op.attributes for op in names.nodes.values()):
        return
    name = targets[0]
    if len(targets) > 1:  # a loader runs one node
        name = free_name("init", names.nodes)
        meta_graph.graph_def.node.add(name=name, op="NoOp", input=[f"^{each}" for each in targets])
    for key in [each for each in INIT_COLLECTIONS if each in meta_graph.collection_def][:1]:
        meta_graph.collection_def[key].node_list.value[:] = [name]
    output = meta_graph.signature_def[INIT_SIGNATURE].outputs[INIT_SIGNATURE]
    output.name, output.tensor_shape.unknown_rank = name, True
