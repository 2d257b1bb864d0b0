"""The functions that `tf.saved_model.load` puts on a model, and the arguments that each was traced with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tfacts.formats.dtypes import dtype_name, element_type

if TYPE_CHECKING:
    from tfacts.formats.messages import Message

_PLAIN = ("float64_value", "int64_value", "string_value", "bool_value")


def saved_functions(object_graph: Message) -> Iterator[tuple[str, str]]:
    """The name of each function of the root object, with the arguments of each of its traces."""
    nodes, traces = object_graph.nodes, object_graph.concrete_functions
    for child in nodes[0].children if nodes else ():
        node = nodes[child.node_id] if 0 <= child.node_id < len(nodes) else None
        kind = node and node.WhichOneof("kind")
        if node and kind in ("function", "bare_concrete_function"):
            saved = getattr(node, kind)
            names = saved.concrete_functions if kind == "function" else [saved.concrete_function_name]
            for name in sorted(name for name in names if name in traces):
                yield child.local_name, _arguments(traces[name].canonicalized_input_signature, _parameters(saved))


def _parameters(function: Message) -> list[str]:
    spec = function.function_spec
    stated = (each.value for each in spec.fullargspec.named_tuple_value.values if each.key == "args")
    return [each.string_value for value in stated for each in _items(value)][int(spec.is_method) :]


def _items(value: Message) -> Sequence[Message]:
    return list(value.list_value.values or value.tuple_value.values)


def _arguments(signature: Message, parameters: Sequence[str]) -> str:
    """The signature is a pair of the positional arguments and the keywords."""
    parts = _items(signature)
    positional = _items(parts[0]) if parts else ()
    keywords = parts[1].dict_value.fields if len(parts) > 1 else {}
    names = (
        parameters[at] if at < len(parameters) else each.tensor_spec_value.name for at, each in enumerate(positional)
    )
    pairs = (*zip(names, positional, strict=True), *((name, keywords[name]) for name in sorted(keywords)))
    return ", ".join(f"{name}={_spelled(value)}" if name else _spelled(value) for name, value in pairs)


def _spelled(value: Message) -> str:
    """Protobuf bounds the depth of a message, and so of this recursion."""
    kind = value.WhichOneof("kind")
    held = getattr(value, kind) if kind else None
    if held is None or kind == "none_value":
        return "None"
    if kind in _PLAIN:
        return repr(held)
    match kind:
        case "tensor_dtype_value":
            return dtype_name(element_type(held))
        case "tensor_shape_value":
            return _shape(held)
        case "tensor_spec_value" | "bounded_tensor_spec_value":
            return f"{dtype_name(element_type(held.dtype))}{_shape(held.shape)}"
        case "list_value":
            return f"[{', '.join(map(_spelled, held.values))}]"
        case "tuple_value":
            return f"({', '.join(map(_spelled, held.values))})"
        case "dict_value":
            return f"{{{', '.join(f'{key!r}: {_spelled(held.fields[key])}' for key in sorted(held.fields))}}}"
        case "named_tuple_value":
            return f"{held.name}({', '.join(f'{each.key}={_spelled(each.value)}' for each in held.values)})"
        case "type_spec_value":
            return f"{held.type_spec_class_name or 'TypeSpec'}({', '.join(map(_spelled, _items(held.type_state)))})"
    return "..."


def _shape(shape: Message) -> str:
    sizes = ("?" if each.size < 0 else str(each.size) for each in shape.dim)
    return "[...]" if shape.unknown_rank else f"[{', '.join(sizes)}]"
