"""An array becomes a buffer variable, and so does each of its gradients."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from tfacts.datalog.analysis import Analysis
from tfacts.ir.calls import calls
from tfacts.ir.core import Block, Operation, Value
from tfacts.rewriter.passes.containers.buffers import COUNT, BufferBuilder, variable_type
from tfacts.rewriter.passes.containers.decomposition import Decomposition
from tfacts.rewriter.specialization import returns

_MOST_UNROLLED_ROWS = 256


class Arrays(Decomposition):
    kind = "array"
    copy_suffix = "_tensorarray_decomposed"

    def __init__(self, analysis: Analysis, functions: Sequence[Operation]) -> None:
        super().__init__(analysis, functions)
        self._asked: dict[Operation, str] = {op: source for op, _, source, _ in analysis["array_gradient"]}
        self._made: set[tuple[Operation, Value, str]] = set(analysis["array_gradient_made"])
        self._made_with_array: dict[Operation, list[str]] = defaultdict(list)
        for op, root, source in analysis["array_gradient_made"]:
            if root.owner is op:
                self._made_with_array[op].append(source)
        self._sources: dict[tuple[Operation, int], Sequence[str]] = {}
        self._order_sources(analysis)

    def _order_sources(self, analysis: Analysis) -> None:
        """The gradients of an argument come in the order in which they are first asked for, in callees too."""
        needs: dict[Operation, list[tuple[Operation, int, Value, str]]] = defaultdict(list)
        for row in analysis["array_needs"]:
            if isinstance(block := row[2].owner, Block) and block.owner:
                needs[block.owner].append(row)
        own: dict[tuple[Operation, int], dict[str, None]] = defaultdict(dict)

        def of_callees(op: Operation, position: int) -> dict[str, None]:
            return {source: None for callee in self._callees(op) for source in own[callee, position]}

        for function in self._functions:
            for op, position, root, source in needs[function]:
                own[function, root.index] |= of_callees(op, position) | {source: None}
        for op, passed in self._passed.items():
            for position, _ in passed if (callees := self._callees(op)) else ():
                exits = returns(callees[0]) if op.name == "tf.While" else []
                sources = list(of_callees(op, position))
                self._sources |= {(each, position): sources for each in (op, *callees, *exits)}

    def _callees(self, op: Operation) -> list[Operation]:
        """A loop's body comes before its condition."""
        found = sorted(calls(op, self._symbols), key=lambda call: call.role == "condition")
        return [call.callee for call in found if call.callee]

    def _container_type(self, buffer: str) -> str:
        return variable_type(buffer)

    def _companion_type(self, container: Value) -> str:
        return variable_type(self._buffers[container])

    def _companion_names(self, op: Operation, position: int) -> Sequence[str]:
        return self._sources[op, position]

    def _companion(self, op: Operation, container: Value, name: str = "") -> Value:
        root = self._holders[container]
        if (op, root, name) in self._made and (root, name) not in self._companions:
            builder = BufferBuilder(op, self._buffers[root])
            gradient = self._companions[root, name] = builder.variable(builder.type)
            builder.assign(gradient, builder.zeros())
        return super()._companion(op, container, name)

    def _lower(self, op: Operation, container: Value, builder: BufferBuilder) -> Sequence[Value]:
        results = self._lower_op(op, container, builder)
        for source in self._made_with_array.get(op, ()):
            self._companion(op, op.results[0], source)
        return results

    def _lower_op(self, op: Operation, container: Value, builder: BufferBuilder) -> Sequence[Value]:
        variable, *operands = op.operands
        adds = self._flavours[container] == "gradient"
        match op.name:
            case "tf.TensorArrayV3":
                zeros, variable = builder.zeros(), builder.variable(builder.type)
                builder.assign(variable, zeros)
                return [variable, builder.constant("0.000000e+00", (), "f32")]
            case "tf.TensorArrayGradV3":
                return [self._companion(op, container, self._asked[op]), operands[-1]]
            case "tf.TensorArraySizeV3":
                return [builder.scalar(builder.capacity)]
            case "tf.TensorArrayReadV3":
                return [builder.get(builder.read(variable), builder.index(operands[0]))]
            case "tf.TensorArrayGatherV3":
                count, first = self._index_counts.get(op), self._runs.get(op)
                return [builder.gather(builder.read(variable), operands[0], count, first)]
            case "tf.TensorArrayConcatV3":
                return builder.concatenate(builder.read(variable), builder.capacity)
            case "tf.TensorArrayWriteV3":
                updated = _write(builder, builder.read(variable), operands[0], operands[1], adds)
            case "tf.TensorArrayScatterV3":
                updated = self._scatter(op, builder, builder.read(variable), adds)
            case _:
                pieces = builder.split(operands[0])
                updated = builder.sum(builder.read(variable), pieces)
        builder.assign(variable, updated)
        return operands[-1:]

    def _scatter(self, op: Operation, builder: BufferBuilder, buffer: Value, adds: bool) -> Value:
        """Only a gradient may be written twice, so adding to a slot of any other array sets it."""
        _, indices, rows, _ = op.operands
        count = self._index_counts[op]
        if self._runs.get(op) == 0 and rows.type == builder.type:
            return builder.sum(buffer, rows)
        if count > _MOST_UNROLLED_ROWS:
            return builder.scatter(buffer, indices, count, rows, adds=adds)
        extent = builder.vector(builder.slot_shape)
        for row in range(count):
            index = builder.value("tf.Slice", [indices, builder.vector((row,)), builder.vector((1,))], COUNT)
            total = builder.sum(builder.slot(buffer, index), builder.cut(rows, builder.corner(row), extent, 1))
            buffer = builder.put(buffer, index, total)
        return buffer


def _write(builder: BufferBuilder, buffer: Value, position: Value, element: Value, adds: bool) -> Value:
    index = builder.index(position)
    if adds:
        present = builder.slot(buffer, index)
        element = builder.sum(builder.reshape(element, builder.slot_shape), present)
    return builder.put(buffer, index, element)
