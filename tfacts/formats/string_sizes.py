"""How many bytes the strings of a constant take."""

from __future__ import annotations

from tfacts.formats.source import imported_as
from tfacts.formats.tensor_export import constant_tensor
from tfacts.ir.core import Module, Operation


def string_bytes(op: Operation, count: int, module: Module) -> int | None:
    """Of the `count` strings in the op's `value`. A list that stops early repeats its last string."""
    text = op.attributes["value"]
    imported = imported_as(op, "NodeDef")
    if imported and imported.attributes.get("value") == text:
        tensor = imported.message.attr["value"].tensor
    elif (tensor := constant_tensor(module, text)) is None:
        return None
    lengths = list(map(len, tensor.string_val[:count])) or [0]
    return len(tensor.tensor_content) or sum(lengths) + lengths[-1] * max(count - len(lengths), 0)
