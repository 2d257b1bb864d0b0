"""Damage to nodes, their edges and functions."""

from __future__ import annotations

from tools.damage.victim import Victim, damage

# None of these ops opens a file, so a damaged model is as safe to run as the healthy one.
_OPS = ("AddV2", "BoostedTreesBucketize", "CudnnRNN", "Identity", "LRN", "MadeUp", "Neg", "NoOp", "PyFunc", "Relu")
_DEVICES = (
    *("/cpu:0", "/device:CPU:0", "/device:CPU:*", "/job:localhost/replica:0/task:0/device:CPU:0", "/device:CPU:1"),
    *("/gpu:0", "/device:GPU:1", "/device:TPU:0", "/job:worker", "/job:ps/task:0", "/task:1", "CPU:0", "somewhere"),
)


@damage
def remove(victim: Victim) -> str:
    body = victim.body()
    return str(body.pop(victim.pick(range(len(body)))).name)


@damage
def repeat(victim: Victim) -> str:
    body = victim.body()
    body.append(node := victim.pick(body))
    return str(node.name)


@damage
def rename(victim: Victim) -> str:
    """Its users follow, but nothing outside the graph does."""
    node = victim.pick(victim.graph.node)
    old, node.name = node.name, victim.pick(("new", "_new", "a b", "a>b", "-", "é"))
    for user in victim.graph.node:
        for index, name in enumerate(user.input):
            if name.removeprefix("^").partition(":")[0] == old:
                user.input[index] = name.replace(old, node.name, 1)
    return f"{old} to {node.name}"


@damage
def change_op(victim: Victim) -> str:
    node = victim.node()
    old, node.op = node.op, victim.pick(_OPS)
    return f"{node.name} from {old} to {node.op}"


@damage
def add_unused(victim: Victim) -> str:
    body = victim.body()
    copied = victim.pick(body)
    body.append(copied)
    body[-1].name, body[-1].op = "unused", victim.pick((copied.op, *_OPS))
    return f"{copied.name} as {body[-1].op}"


@damage
def pin(victim: Victim) -> str:
    node = victim.node()
    node.device = victim.pick(_DEVICES)
    return f"{node.op} {node.name} to {node.device}"


@damage
def remove_input(victim: Victim) -> str:
    node = victim.node(lambda node: node.input)
    return f"{node.input.pop(victim.pick(range(len(node.input))))} of {node.op} {node.name}"


@damage
def repeat_input(victim: Victim) -> str:
    node = victim.node(lambda node: node.input)
    node.input.append(victim.pick(node.input))
    return f"{node.input[-1]} of {node.op} {node.name}"


@damage
def misname_input(victim: Victim) -> str:
    node = victim.node(lambda node: node.input)
    index = victim.pick(range(len(node.input)))
    name = node.input[index].partition(":")[0]
    node.input[index] = victim.pick((f"{name}_gone", f"{name}:1", f"{name}:7", name, ""))
    return f"{node.input[index]} of {node.op} {node.name}"


@damage
def reconnect_input(victim: Victim) -> str:
    body = victim.body()
    node = victim.pick(node for node in body if node.input)
    index = victim.pick(range(len(node.input)))
    node.input[index] = victim.pick(name for other in body for name in other.input)
    return f"{index} of {node.op} {node.name} to {node.input[index]}"


@damage
def add_control_input(victim: Victim) -> str:
    body = victim.body()
    node = victim.pick(body)
    node.input.append(f"^{victim.pick(body).name}")
    return f"{node.input[-1]} to {node.op} {node.name}"


@damage
def remove_function(victim: Victim) -> str:
    functions = victim.graph.library.function
    return str(functions.pop(victim.pick(range(len(functions)))).signature.name)


@damage
def repeat_function(victim: Victim) -> str:
    functions = victim.graph.library.function
    functions.append(victim.pick(functions))
    functions[-1].signature.name = victim.pick(
        (functions[-1].signature.name, victim.pick(functions).signature.name, "Abs")
    )
    return str(functions[-1].signature.name)


@damage
def remove_result(victim: Victim) -> str:
    function = victim.pick(victim.graph.library.function)
    del function.ret[name := victim.pick(sorted(function.ret))]
    return f"{name} of {function.signature.name}"


@damage
def retype_function(victim: Victim) -> str:
    signature = victim.pick(victim.graph.library.function).signature
    argument = victim.pick([*signature.input_arg, *signature.output_arg])
    argument.type = victim.pick((1, 2, 3, 7, 9))
    return f"{argument.name} of {signature.name} to {argument.type}"


@damage
def change_version(victim: Victim) -> str:
    field, version = victim.pick(("producer", "min_consumer")), victim.pick((0, 12, 27, 1000, 2474, 2475, 9999))
    setattr(victim.graph.versions, field, version)
    return f"{field} to {version}"
