"""Damage to attributes and constants."""

from __future__ import annotations

from tfacts.formats.messages import Message
from tools.damage.victim import Victim, damage

_TYPES = (1, 2, 3, 4, 7, 9, 10, 14, 18, 19, 22)


def _attribute(victim: Victim, kind: str | None = None) -> tuple[Message, str]:
    """A node, and the name of an attribute of that kind. Hints, whose names start with _, are left alone."""
    named = ((node, name) for node in victim.body() for name in sorted(node.attr) if not name.startswith("_"))
    return victim.pick((node, name) for node, name in named if kind in (None, node.attr[name].WhichOneof("value")))


@damage
def remove(victim: Victim) -> str:
    node, name = _attribute(victim)
    del node.attr[name]
    return f"{name} of {node.op} {node.name}"


@damage
def add_unknown(victim: Victim) -> str:
    node = victim.node()
    node.attr[victim.pick(("newer", "_hint"))].b = True
    return f"to {node.op} {node.name}"


@damage
def change_type(victim: Victim) -> str:
    node, name = _attribute(victim, "type")
    node.attr[name].type = victim.pick(_TYPES)
    return f"{name} of {node.op} {node.name} to {node.attr[name].type}"


@damage
def change_type_list(victim: Victim) -> str:
    node, name = _attribute(victim, "list")
    types = node.attr[name].list.type
    index = victim.pick(range(len(types)))
    types[index : index + 1] = victim.pick(([], [victim.pick(_TYPES)], [types[index]] * 2))
    return f"{name}[{index}] of {node.op} {node.name}"


@damage
def change_string(victim: Victim) -> str:
    node, name = _attribute(victim, "s")
    node.attr[name].s = victim.pick((b"", b"other", b"_other", b"NCHW"))
    return f"{name} of {node.op} {node.name} to {node.attr[name].s!r}"


@damage
def change_number(victim: Victim) -> str:
    node, name = _attribute(victim, "i")
    node.attr[name].i += victim.pick((-3, -1, 1, 2))
    return f"{name} of {node.op} {node.name} to {node.attr[name].i}"


@damage
def change_kind(victim: Victim) -> str:
    node, name = _attribute(victim)
    setattr(node.attr[name], *victim.pick((("s", b"1"), ("i", 1), ("f", 1.0))))
    return f"{name} of {node.op} {node.name} to {node.attr[name].WhichOneof('value')}"


@damage
def break_constant(victim: Victim) -> str:
    node, name = _attribute(victim, "tensor")
    tensor = node.attr[name].tensor
    match how := victim.pick(("bytes", "unknown size", "type")):
        case "bytes":
            tensor.tensor_content = tensor.tensor_content[:-1] or b"\1\2\3"
        case "unknown size":
            tensor.tensor_shape.dim.add(size=-1)
        case _:
            tensor.dtype = victim.pick(_TYPES)
    return f"{how} of {node.name}"
