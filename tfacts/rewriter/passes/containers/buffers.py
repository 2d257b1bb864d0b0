"""Builds the ops that make, read and update a buffer: a tensor with one row for each element of a container."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from tfacts.ir.attributes import format_array
from tfacts.ir.core import Attributes, Operation, Value
from tfacts.ir.text.dense import format_dense
from tfacts.ir.types import StatedShape, as_tensor, format_shape, static_shape
from tfacts.rewriter.edits import insert_before
from tfacts.support.diagnostics import RewriteRefused

Shape = tuple[int, ...]

COUNT = "tensor<1xi32>"


@lru_cache(maxsize=256)
def variable_type(held: str) -> str:
    return f"tensor<!tf_type.resource<{held}>>"


class BufferBuilder:
    """Puts its ops in front of the op that they replace. An index or a count is a vector of one element."""

    def __init__(self, op: Operation, buffer_type: str) -> None:
        tensor, shape = as_tensor(buffer_type), static_shape(buffer_type)
        assert tensor and shape, "the rules give only static buffer types"
        self._op = op
        self._dtype = tensor.element
        self.type = buffer_type
        self.capacity, self.element_shape, self.slot_shape = shape[0], shape[1:], (1, *shape[1:])

    # Buffers

    def zeros(self) -> Value:
        zero = self.scalar(0)
        if self._dtype != "i32":
            zero = self.value("tf.Cast", [zero], _tensor((), self._dtype))
        return self.value("tf.BroadcastTo", [zero, self.vector((self.capacity, *self.element_shape))], self.type)

    def slot(self, buffer: Value, index: Value) -> Value:
        """The element at an index, with a leading dimension of 1."""
        extent = self.vector(self.slot_shape)
        return self.cut(buffer, self._start(index), extent, 1)

    def get(self, buffer: Value, index: Value) -> Value:
        return self.reshape(self.slot(buffer, index), self.element_shape)

    def put(self, buffer: Value, index: Value, element: Value) -> Value:
        fits = element.type == _tensor(self.slot_shape, self._dtype)
        slot = element if fits else self.reshape(element, self.slot_shape)
        return self.value("tf.XlaDynamicUpdateSlice", [buffer, slot, self._start(index)], self.type)

    def rows(self, buffer: Value, first: int, count: int) -> Value:
        return self.cut(buffer, self.corner(first), self.vector((count, *self.element_shape)), count)

    def gather(self, buffer: Value, indices: Value, count: int | None, first: int | None) -> Value:
        """`first` is given if the indices count up from it."""
        if first is not None and count is not None:
            return self.rows(buffer, first, count)
        type = _tensor((count, *self.element_shape), self._dtype)
        return self.value("tf.GatherV2", [buffer, indices, self.scalar(0)], type)

    def scatter(self, buffer: Value, indices: Value, count: int, rows: Value, *, adds: bool = False) -> Value:
        column = self.value("tf.Reshape", [indices, self.vector((count, 1))], _tensor((count, 1), "i32"))
        name = "tf.TensorScatterAdd" if adds else "tf.TensorScatterUpdate"
        return self._emit(name, [buffer, column, rows], [self.type], {"bad_indices_policy": '""'}).results[0]

    def concatenate(self, rows: Value, count: int) -> tuple[Value, Value]:
        """The elements end to end, and the length of each."""
        length, *rest = self.element_shape
        return self.reshape(rows, (count * length, *rest)), self.constant(str(length) if count else "", (count,), "i64")

    def split(self, pieces: Value) -> Value:
        return self.reshape(pieces, (self.capacity, *self.element_shape))

    def sum(self, first: Value, second: Value) -> Value:
        return self.value("tf.LogicalOr" if self._dtype == "i1" else "tf.AddV2", [first, second], first.type)

    def cut(self, tensor: Value, start: Value, extent: Value, count: int) -> Value:
        return self.value("tf.Slice", [tensor, start, extent], _tensor((count, *self.element_shape), self._dtype))

    def reshape(self, value: Value, shape: Shape) -> Value:
        return self.value("tf.Reshape", [value, self.vector(shape)], _tensor(shape, self._dtype))

    # Indices and counts

    def index(self, scalar: Value) -> Value:
        return self.value("tf.Reshape", [scalar, self.vector((1,))], COUNT)

    def next(self, count: Value) -> Value:
        return self.value("tf.AddV2", [count, self.vector((1,))], COUNT)

    def previous(self, count: Value) -> Value:
        return self.value("tf.Sub", [count, self.vector((1,))], COUNT)

    def corner(self, row: int) -> Value:
        """Where a constant row starts."""
        return self.vector((row, *(0,) * len(self.element_shape)))

    def _start(self, index: Value) -> Value:
        if not self.element_shape:
            return index
        parts = [index, self.vector((0,) * len(self.element_shape)), self.scalar(0)]
        return self.value("tf.ConcatV2", parts, _tensor((len(self.slot_shape),), "i32"))

    # Variables

    def variable(self, held: str) -> Value:
        return self.value("tf.MlirLocalVarOp", [], variable_type(held))

    def read(self, variable: Value, held: str | None = None) -> Value:
        return self.value("tf.ReadVariableOp", [variable], held or self.type)

    def assign(self, variable: Value, value: Value) -> None:
        self._emit("tf.AssignVariableOp", [variable, value], [])

    # Any op

    def scalar(self, number: int) -> Value:
        return self.constant(str(number), (), "i32")

    def vector(self, numbers: Shape, dtype: str = "i32") -> Value:
        if dtype == "i32" and max(numbers, default=0) >= 2**31:
            message = f"'{self._op.name}' op needs a buffer with a dimension of {max(numbers)}, which is too large"
            raise RewriteRefused(self._op.location, message)
        return self.constant(_spelled(numbers, dtype), (len(numbers),), dtype)

    def constant(self, elements: str, shape: Shape, dtype: str) -> Value:
        type = _tensor(shape, dtype)
        return self._emit("tf.Const", [], [type], _constant_attributes(elements, type)).results[0]

    def value(self, name: str, operands: Iterable[Value], type: str) -> Value:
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
def _spelled(numbers: Shape, dtype: str) -> str:
    return format_dense(format_array(map(str, numbers)), _tensor((len(numbers),), dtype))


@lru_cache(maxsize=256)
def _constant_attributes(elements: str, type: str) -> Attributes:
    return {"value": f"dense<{elements}> : {type}"}


@lru_cache(maxsize=256)
def _tensor(shape: StatedShape, dtype: str) -> str:
    return f"tensor<{format_shape(shape)}{dtype}>"
