"""Builds the ops that make, push and pop a stack which is kept in a buffer variable and a count variable."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from tfacts.ir.attributes import format_array
from tfacts.ir.core import Attributes, Operation, Value
from tfacts.ir.text.dense import format_dense
from tfacts.ir.types import as_tensor
from tfacts.rewriter.edits import insert_before

Shape = tuple[int, ...]

_COUNT = "tensor<1xi32>"
_ZERO = {"value": "dense<0> : tensor<i32>"}


@lru_cache(maxsize=256)
def variable_type(held: str) -> str:
    return f"tensor<!tf_type.resource<{held}>>"


COUNT_VARIABLE = variable_type(_COUNT)


class BufferBuilder:
    """Puts its ops in front of the stack op that they replace."""

    def __init__(self, op: Operation, buffer_type: str) -> None:
        tensor, shape = as_tensor(buffer_type), _static_shape(buffer_type)
        assert tensor and shape, "the rules give only static buffer types"
        self._op = op
        self._buffer_type = buffer_type
        self._dtype = tensor.element
        self._shape, self._element_shape, self._slot_shape = shape, shape[1:], (1, *shape[1:])

    def create(self) -> tuple[Value, Value]:
        """The buffer variable and the count variable of an empty stack."""
        zero = self._zero()
        if self._dtype != "i32":
            zero = self._value("tf.Cast", [zero], _tensor((), self._dtype))
        zeros = self._value("tf.BroadcastTo", [zero, self._vector(self._shape)], self._buffer_type)
        buffer = self._value("tf.MlirLocalVarOp", [], variable_type(self._buffer_type))
        count = self._value("tf.MlirLocalVarOp", [], COUNT_VARIABLE)
        self._assign(count, self._vector((0,)))
        self._assign(buffer, zeros)
        return buffer, count

    def push(self, buffer: Value, count: Value, element: Value) -> None:
        contents, size = self._read(buffer, count)
        fits = element.type == _tensor(self._slot_shape, self._dtype)
        slot = element if fits else self._reshape(element, self._slot_shape)
        updated = self._value("tf.XlaDynamicUpdateSlice", [contents, slot, self._start(size)], self._buffer_type)
        self._assign(buffer, updated)
        self._assign(count, self._value("tf.AddV2", [size, self._vector((1,))], _COUNT))

    def pop(self, buffer: Value, count: Value) -> Value:
        contents, size = self._read(buffer, count)
        top = self._value("tf.Sub", [size, self._vector((1,))], _COUNT)
        extent = self._vector(self._slot_shape)
        slot = self._value("tf.Slice", [contents, self._start(top), extent], _tensor(self._slot_shape, self._dtype))
        # Elements of one size may differ in shape, so the pop's own type wins if it is static.
        declared = _static_shape(self._op.results[0].type)
        element = self._reshape(slot, self._element_shape if declared is None else declared)
        self._assign(count, top)
        return element

    def _start(self, index: Value) -> Value:
        if not self._element_shape:
            return index
        parts = [index, self._vector((0,) * len(self._element_shape)), self._zero()]
        return self._value("tf.ConcatV2", parts, _tensor((len(self._slot_shape),), "i32"))

    def _reshape(self, value: Value, shape: Shape) -> Value:
        return self._value("tf.Reshape", [value, self._vector(shape)], _tensor(shape, self._dtype))

    def _read(self, buffer: Value, count: Value) -> tuple[Value, Value]:
        contents = self._value("tf.ReadVariableOp", [buffer], self._buffer_type)
        return contents, self._value("tf.ReadVariableOp", [count], _COUNT)

    def _assign(self, variable: Value, value: Value) -> None:
        self._emit("tf.AssignVariableOp", [variable, value], [])

    def _zero(self) -> Value:
        return self._emit("tf.Const", [], ["tensor<i32>"], _ZERO).results[0]

    def _vector(self, numbers: Shape) -> Value:
        return self._emit("tf.Const", [], [_tensor((len(numbers),), "i32")], _vector_attributes(numbers)).results[0]

    def _value(self, name: str, operands: Iterable[Value], type: str) -> Value:
        return self._emit(name, operands, [type]).results[0]

    def _emit(
        self, name: str, operands: Iterable[Value], result_types: Iterable[str], attributes: Attributes | None = None
    ) -> Operation:
        """Unlike `build`, this fills in no default attributes, to match the output of TensorFlow."""
        op = Operation(name, self._op.location, attributes)
        op.set_operands(operands)
        op.create_results(result_types)
        insert_before(self._op, op)
        return op


@lru_cache(maxsize=256)
def _vector_attributes(numbers: Shape) -> Attributes:
    type = _tensor((len(numbers),), "i32")
    return {"value": f"dense<{format_dense(format_array(map(str, numbers)), type)}> : {type}"}


@lru_cache(maxsize=256)
def _tensor(shape: Shape, dtype: str) -> str:
    return f"tensor<{''.join(f'{size}x' for size in shape)}{dtype}>"


@lru_cache(maxsize=256)
def _static_shape(type: str) -> Shape | None:
    tensor = as_tensor(type)
    if tensor is None or tensor.shape is None or None in tensor.shape:
        return None
    return tuple(size for size in tensor.shape if size is not None)
