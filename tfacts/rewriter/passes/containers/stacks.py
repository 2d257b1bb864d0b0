"""A stack becomes a buffer variable and a count variable."""

from __future__ import annotations

from collections.abc import Sequence

from tfacts.ir.core import Operation, Value
from tfacts.ir.types import static_shape
from tfacts.rewriter.passes.containers.buffers import COUNT, BufferBuilder, variable_type
from tfacts.rewriter.passes.containers.decomposition import COUNT_NAME, Decomposition


class Stacks(Decomposition):
    kind = "stack"
    copy_suffix = "_stack_decomposed"
    copies_callees_first = False

    def _container_type(self, buffer: str) -> str:
        return variable_type(buffer)

    def _companion_type(self, container: Value) -> str:
        return variable_type(COUNT)

    def _lower(self, op: Operation, container: Value, builder: BufferBuilder) -> Sequence[Value]:
        if op.name == "tf.StackV2":
            zeros, buffer, count = builder.zeros(), builder.variable(builder.type), builder.variable(COUNT)
            builder.assign(count, builder.vector((0,)))
            builder.assign(buffer, zeros)
            self._companions[container, COUNT_NAME] = count
            return [buffer]
        buffer, count = op.operands[0], self._companion(op, container)
        contents, size = builder.read(buffer), builder.read(count, COUNT)
        if op.name == "tf.StackPushV2":
            builder.assign(buffer, builder.put(contents, size, op.operands[1]))
            builder.assign(count, builder.next(size))
            return [op.operands[1]]
        top = builder.previous(size)
        # Elements of one size may differ in shape, so the pop's own type wins if it is static.
        declared = static_shape(op.results[0].type)
        element = builder.reshape(builder.slot(contents, top), builder.element_shape if declared is None else declared)
        builder.assign(count, top)
        return [element]
