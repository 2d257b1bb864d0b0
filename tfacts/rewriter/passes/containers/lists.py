"""A list becomes a buffer value and a count value."""

from __future__ import annotations

from collections.abc import Sequence

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation, Value
from tfacts.ir.types import element_type, static_shape
from tfacts.rewriter.passes.containers.buffers import COUNT, BufferBuilder
from tfacts.rewriter.passes.containers.decomposition import COUNT_NAME, Decomposition, forget_records


class Lists(Decomposition):
    kind = "list"
    copy_suffix = "_tensorlist_decomposed"

    def __init__(self, analysis: Analysis, functions: Sequence[Operation]) -> None:
        super().__init__(analysis, functions)
        self._arithmetic: list[Operation] = analysis.members("list_retyped_op")
        self._lengths: dict[Operation, int] = dict(analysis["list_joined_length"])
        self._open_shapes: dict[Operation, str] = dict(analysis["list_open_shape"])
        self._depths: dict[Value, int] = dict(analysis["list_depth"])
        self._inner: dict[Operation, Value] = dict(analysis["list_pushes_list"] + analysis["list_pops_list"])

    def apply(self) -> None:
        for op in self._arithmetic:
            op.results[0].type = self._buffers[op.results[0]]
            forget_records(op)
        super().apply()

    def _container_type(self, buffer: str) -> str:
        return buffer

    def _companion_type(self, container: Value) -> str:
        return f"tensor<{self._count_size(container)}xi32>"

    def _count_size(self, container: Value) -> int:
        """The count of a list of lists is followed by the counts of all its elements."""
        size, shape = 1, static_shape(self._buffers[container]) or ()
        for capacity in reversed(shape[: self._depths.get(container, 0)]):
            size = 1 + capacity * size
        return size

    def _lower(self, op: Operation, container: Value, builder: BufferBuilder) -> Sequence[Value]:
        if container in self._depths:
            return self._lower_nested(op, container, builder)
        if container.owner is op:
            buffer = self._first_buffer(op, builder)
            self._companions[container, COUNT_NAME] = _first_count(op, builder)
            return [buffer]
        buffer, *operands = op.operands
        match op.name:
            case "tf.TensorListPushBack":
                count = self._companion(op, container)
                updated = builder.put(buffer, count, operands[0])
                self._companions[op.results[0], COUNT_NAME] = builder.next(count)
                return [updated]
            case "tf.TensorListPopBack":
                same = builder.value("tf.Identity", [buffer], builder.type)
                top = self._companions[op.results[0], COUNT_NAME] = builder.previous(self._companion(op, container))
                return [same, builder.get(same, top)]
            case "tf.TensorListGetItem":
                return [builder.get(buffer, builder.index(operands[0]))]
            case "tf.TensorListSetItem":
                return [builder.put(buffer, builder.index(operands[0]), operands[1])]
            case "tf.TensorListGather":
                return [builder.gather(buffer, operands[0], self._index_counts.get(op), self._runs.get(op))]
            case "tf.TensorListScatterIntoExistingList":
                return [builder.scatter(buffer, operands[1], self._index_counts[op], operands[0])]
            case "tf.TensorListLength" if self._flavours[container] == "fixed":
                return [builder.scalar(builder.capacity)]
            case "tf.TensorListLength":
                return [_as_scalar(builder, self._companion(op, container))]
            case "tf.TensorListElementShape":
                return [self._element_shape(op, builder)]
        length = self._lengths[op]
        rows = buffer if length == builder.capacity else builder.rows(buffer, 0, length)
        return [rows] if op.name == "tf.TensorListStack" else builder.concatenate(rows, length)

    def _lower_nested(self, op: Operation, container: Value, builder: BufferBuilder) -> Sequence[Value]:
        """An op that makes or measures a list of lists, or pushes or pops one of them."""

        def part(start: Value, size: int) -> Value:
            return builder.value("tf.Slice", [counts, start, builder.vector((size,))], f"tensor<{size}xi32>")

        def updated(whole: Value, start: Value, new: Value) -> Value:
            return builder.value("tf.XlaDynamicUpdateSlice", [whole, new, start], whole.type)

        if container.owner is op:
            self._companions[container, COUNT_NAME] = builder.constant("0", (self._count_size(container),), "i32")
            return [builder.zeros()]
        buffer, counts, front = op.operands[0], self._companion(op, container), builder.vector((0,))
        count = part(front, 1)
        if op.name == "tf.TensorListLength":
            return [_as_scalar(builder, count)]
        inner, is_push = self._inner[op], op.name == "tf.TensorListPushBack"
        size, new_count = self._count_size(inner), builder.next(count) if is_push else builder.previous(count)
        index = count if is_push else new_count
        start = builder.next(builder.value("tf.Mul", [index, builder.vector((size,))], COUNT))
        if is_push:
            counts = updated(counts, start, self._companion(op, inner))
        else:
            self._companions[inner, COUNT_NAME] = part(start, size)
        self._companions[op.results[0], COUNT_NAME] = updated(counts, front, new_count)
        return [builder.put(buffer, index, op.operands[1])] if is_push else [buffer, builder.get(buffer, index)]

    def _first_buffer(self, op: Operation, builder: BufferBuilder) -> Value:
        match op.name:
            case "tf.TensorListFromTensor":
                return builder.value("tf.Identity", op.operands[:1], builder.type)
            case "tf.TensorListSplit":
                return builder.split(op.operands[0])
            case "tf.TensorListScatter" | "tf.TensorListScatterV2":
                return builder.scatter(builder.zeros(), op.operands[1], self._index_counts[op], op.operands[0])
        return builder.zeros()

    def _element_shape(self, op: Operation, builder: BufferBuilder) -> Value:
        dtype = element_type(op.results[0].type)
        if (text := self._open_shapes.get(op)) is None:
            return builder.vector(builder.element_shape, dtype)
        if text.startswith("["):
            return builder.vector(tuple(map(int, text[1:-1].split(","))), dtype)
        return builder.constant(text, (), dtype)


def _as_scalar(builder: BufferBuilder, count: Value) -> Value:
    return builder.value("tf.Reshape", [count, builder.vector(())], "tensor<i32>")


def _first_count(op: Operation, builder: BufferBuilder) -> Value:
    if op.name == "tf.TensorListReserve":
        return builder.index(op.operands[1])
    return builder.vector((0 if op.name == "tf.EmptyTensorList" else builder.capacity,))
