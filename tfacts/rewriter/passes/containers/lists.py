"""A list becomes a buffer value and a count value."""

from __future__ import annotations

from collections.abc import Sequence

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation, Value
from tfacts.ir.types import element_type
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

    def apply(self) -> None:
        for op in self._arithmetic:
            op.results[0].type = self._buffers[op.results[0]]
            forget_records(op)
        super().apply()

    def _container_type(self, buffer: str) -> str:
        return buffer

    def _companion_type(self, buffer: str) -> str:
        return COUNT

    def _lower(self, op: Operation, container: Value, builder: BufferBuilder) -> Sequence[Value]:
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
                return [
                    builder.value("tf.Reshape", [self._companion(op, container), builder.vector(())], "tensor<i32>")
                ]
            case "tf.TensorListElementShape":
                return [self._element_shape(op, builder)]
        length = self._lengths[op]
        rows = buffer if length == builder.capacity else builder.rows(buffer, 0, length)
        return [rows] if op.name == "tf.TensorListStack" else builder.concatenate(rows, length)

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


def _first_count(op: Operation, builder: BufferBuilder) -> Value:
    if op.name == "tf.TensorListReserve":
        return builder.index(op.operands[1])
    return builder.vector((0 if op.name == "tf.EmptyTensorList" else builder.capacity,))
