"""Damage to what a MetaGraph says of its graph: tags, signatures, the saver and the init op."""

from __future__ import annotations

from tfacts.formats.messages import Message
from tools.damage.victim import Victim, damage

_INIT = "__saved_model_init_op"


def _signature(victim: Victim) -> Message:
    signatures = victim.meta_graph.signature_def
    return signatures[victim.pick(name for name in sorted(signatures) if not name.startswith("__"))]


def _one_of(victim: Victim, tensors: Message) -> Message:
    return tensors[victim.pick(sorted(tensors))]


@damage
def change_tags(victim: Victim) -> str:
    tags = victim.pick(([], ["train"], ["serve", "gpu"], ["serve", "serve"], ["Serve"]))
    victim.meta_graph.meta_info_def.tags[:] = tags
    return str(tags)


@damage
def remove(victim: Victim) -> str:
    del victim.meta_graph.signature_def[name := victim.pick(sorted(victim.meta_graph.signature_def))]
    return str(name)


@damage
def remove_tensor(victim: Victim) -> str:
    signature = _signature(victim)
    tensors = victim.pick((signature.inputs, signature.outputs))
    del tensors[key := victim.pick(sorted(tensors))]
    return str(key)


@damage
def misname_tensor(victim: Victim) -> str:
    signature = _signature(victim)
    tensor = _one_of(victim, victim.pick((signature.inputs, signature.outputs)))
    node = tensor.name.partition(":")[0]
    tensor.name = victim.pick((f"import/{tensor.name}", f"{node}:5", node, f"^{node}", ""))
    return str(tensor.name)


@damage
def fetch_another(victim: Victim) -> str:
    tensor = _one_of(victim, _signature(victim).outputs)
    tensor.name = f"{victim.pick(victim.graph.node).name}:0"
    return str(tensor.name)


@damage
def repeat_tensor(victim: Victim) -> str:
    signature = _signature(victim)
    source, target = (victim.pick(("inputs", "outputs")) for _ in range(2))
    tensor = _one_of(victim, getattr(signature, source))
    getattr(signature, target)["again"].CopyFrom(tensor)
    return f"{tensor.name} from {source} to {target}"


@damage
def retype_tensor(victim: Victim) -> str:
    signature = _signature(victim)
    tensor = _one_of(victim, victim.pick((signature.inputs, signature.outputs)))
    tensor.dtype = victim.pick((1, 2, 3, 7, 9, 10))
    return f"{tensor.name} to {tensor.dtype}"


@damage
def change_saver(victim: Victim) -> str:
    field = victim.pick(("restore_op_name", "filename_tensor_name", "save_tensor_name", "saver_def"))
    if field == "saver_def":
        victim.meta_graph.ClearField(field)
    else:
        setattr(victim.meta_graph.saver_def, field, victim.pick(("", "gone:0")))
    return field


@damage
def change_init_signature(victim: Victim) -> str:
    outputs = victim.meta_graph.signature_def[victim.pick(set(victim.meta_graph.signature_def) & {_INIT})].outputs
    name = outputs.pop(_INIT).name
    key, name = victim.pick((("other", name), *((_INIT, each) for each in ("gone", f"^{name}", f"{name}:0"))))
    outputs[key].name = name
    return f"{key}: {name}"


@damage
def change_main_op(victim: Victim) -> str:
    key = victim.pick(("saved_model_main_op", "legacy_init_op"))
    names = victim.meta_graph.collection_def[key].node_list.value
    names[:] = victim.pick(([], ["gone"], [*names, *names]))
    return f"{key}: {list(names)}"
