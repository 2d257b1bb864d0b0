"""What is left of a MetaGraph once a module is for serving only. The facts and the writer both go by this."""

from __future__ import annotations

from tfacts.formats.collections import holds_nodes
from tfacts.formats.messages import Message, new_message
from tfacts.formats.meta_graphs import INIT_COLLECTIONS, INIT_SIGNATURE, TRAIN_SIGNATURE
from tfacts.ir.core import Module
from tfacts.ir.entry_points import EntryPoint
from tfacts.ir.serving import load_steps

# Some loader reads these. Any other collection that names nodes is for a program that goes on building or training.
_LOADED_COLLECTIONS = {*INIT_COLLECTIONS, "local_variables", "table_initializer", "variables"}
# Python wants a name here. One that leads nowhere makes `Saver.save` fail, where any tensor would let it write nothing.
_NO_SAVE_OP = "for_serving_only:0"


def serving_part(meta_graph: Message, module: Module) -> Message:
    """A copy without the graph."""
    fields = {field.name: content for field, content in meta_graph.ListFields()}
    has_objects = fields.pop("object_graph_def", None) is not None
    fields.pop("graph_def", None)
    part = type(new_message("MetaGraphDef"))(**fields)
    part.signature_def.pop(TRAIN_SIGNATURE, None)
    for key, collection in list(part.collection_def.items()):
        if key not in _LOADED_COLLECTIONS and holds_nodes(key, collection):
            del part.collection_def[key]
    steps = load_steps(module)
    _patch_saver(part, steps.get("restore"))
    if "init" not in steps:
        part.signature_def.pop(INIT_SIGNATURE, None)
        for key in INIT_COLLECTIONS:
            part.collection_def.pop(key, None)
    elif has_objects and INIT_SIGNATURE in part.signature_def:
        # Without objects, `tf.saved_model.load` would offer this as a signature, and fail on the assets that it needs.
        name = part.signature_def[INIT_SIGNATURE].outputs[INIT_SIGNATURE].name
        part.collection_def[INIT_COLLECTIONS[0]].node_list.value[:] = [name]
        del part.signature_def[INIT_SIGNATURE]
    return part


def _patch_saver(meta_graph: Message, restore: EntryPoint | None) -> None:
    if restore:
        meta_graph.saver_def.restore_op_name = "".join(restore.targets[:1])
        meta_graph.saver_def.save_tensor_name = _NO_SAVE_OP
    elif meta_graph.HasField("saver_def"):
        meta_graph.ClearField("saver_def")
        meta_graph.collection_def.pop("variables", None)  # Python would make a saver for these.
