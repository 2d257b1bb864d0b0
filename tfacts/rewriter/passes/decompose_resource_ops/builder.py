"""Builds the ops that stand in for one op on a variable."""

from __future__ import annotations

from tfacts.ir.core import Operation, Value, build
from tfacts.ir.text.dense import format_dense
from tfacts.ir.types import dereference, format_shape, held_tensor
from tfacts.rewriter.edits import insert_before

# These say where an op runs, so each new op gets them too.
_PLACEMENT = ("device", "_replication_info", "_tpu_replicate", "_xla_compile_device_type", "_xla_outside_compilation")


class Builder:
    """Puts its ops in front of `op`, whose variables hold elements of the type `element`."""

    def __init__(self, op: Operation, element: str) -> None:
        self.op = op
        self.element = dereference(element)
        self._placement = {name: op.attributes[name] for name in _PLACEMENT if name in op.attributes}

    def emit(self, name: str, type: str, *operands: Value, **attributes: str) -> Value:
        op = build(f"tf.{name}", self.op.location, operands, [type], self._placement | attributes)
        insert_before(self.op, op)
        return op.results[0]

    def constant(self, elements: str, type: str) -> Value:
        return self.emit("Const", type, value=f"dense<{format_dense(elements, type)}> : {type}")

    def vector(self, *numbers: int) -> Value:
        return self.constant(str(list(numbers)), f"tensor<{len(numbers)}xi32>")

    def read(self, handle: Value) -> Value:
        held = held_tensor(handle.type)
        return self.emit(
            "ReadVariableOp", f"tensor<{format_shape(held.shape if held else None)}{self.element}>", handle
        )

    def assign(self, handle: Value, value: Value) -> None:
        """None of the ops that are restated can change the shape of a variable."""
        attributes = self._placement | {"validate_shape": "true"}
        insert_before(self.op, build("tf.AssignVariableOp", self.op.location, [handle, value], [], attributes))

    def kept(self, *names: str) -> dict[str, str]:
        """Those of these attributes that the op has."""
        return {name: self.op.attributes[name] for name in names if name in self.op.attributes}
