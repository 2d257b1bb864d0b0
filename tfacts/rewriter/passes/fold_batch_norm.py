"""The pass `fold-batch-norm`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_string, quote
from tfacts.ir.core import Operation, Value
from tfacts.ir.graph_nodes import NodeNamer, build_constant, build_node, control_of, name_of, op_type
from tfacts.ir.node_types import tensor_of
from tfacts.ir.structure import data_operands
from tfacts.ops.registry import op_def
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.edits import insert_before
from tfacts.rewriter.node_edits import entered_graph, erase_nodes_anywhere, namer_for
from tfacts.support.units import counted


@dataclass(frozen=True)
class FoldBatchNorm(Pass):
    """Move the constant scales and shifts after a convolution or matrix product into its weights and one BiasAdd."""

    name = "fold-batch-norm"
    decisions = ("absorbed_step", "unscaled_layer", "unfolded_layer")
    has_graph_form = True

    def plan(self, analysis: Analysis) -> Plan:
        entered_graph(analysis, self.name)
        shapes, indices = analysis.grouped("scale_shape"), dict(analysis["absorbed_operand"])
        namer_of = cache(namer_for)
        for layer, rows in analysis.grouped("absorbed_step").items():
            steps = [(op, indices[op]) for _, op in rows]
            yield partial(_Folding(layer, shapes[layer][0], namer_of(layer.block)).absorb, steps)
        yield partial(erase_nodes_anywhere, indices)

    def summarize(self, analysis: Analysis) -> str:
        steps = analysis.grouped("absorbed_step")
        moved = sum(op.name != "tfg.Squeeze" for rows in steps.values() for _, op in rows)
        left = len({layer for name in self.decisions[1:] for layer, _ in analysis.numbered(name)})
        remark = f", and left some after {left:,} (see --explain)" if left else ""
        return f"moved {counted(moved, 'op')} into the weights and bias of {counted(len(steps), 'layer')}{remark}"


class _Folding:
    """Builds the ops that compute a layer's new weights and bias. `fold-constants` then runs them."""

    def __init__(self, layer: Operation, scale_shape: Sequence[int], namer: NodeNamer) -> None:
        self._layer = layer
        self._scale_shape = scale_shape
        self._channels = scale_shape[0] * scale_shape[1]
        self._namer = namer
        self._element = layer.attributes["T"]
        self._scale: Value | None = None  # These have one element for each channel.
        self._bias: Value | None = None

    def absorb(self, steps: Sequence[tuple[Operation, int]]) -> None:
        """Each step comes with the index of the operand that is from the layer. The steps are left unused."""
        layer, end = self._layer, steps[-1][0]
        for op, index in steps:
            self._take(op, [value for at, value in enumerate(data_operands(op)) if at != index])
        if self._scale:
            scale = self._reshaped(self._scale, self._scale_shape)
            layer.set_operand(1, self._emit("Mul", layer.operands[1], scale))
        tail = [self._biased(end)]
        for squeeze in (op for op, _ in steps if op.name == "tfg.Squeeze"):
            dimensions = squeeze.attributes["squeeze_dims"]
            tail.append(self._node("Squeeze", [tail[-1].results[0]], end, squeeze_dims=dimensions))
        tail[-1].set_attributes({"_mlir_name": quote(name_of(end))})
        end.results[0].forward_to(tail[-1].results[0])
        control_of(end).forward_to(control_of(tail[-1]))

    def _take(self, op: Operation, constants: Sequence[Value]) -> None:
        match op_type(op), [self._reshaped(each, [-1]) for each in constants]:
            case ("Mul" | "RealDiv" as type, [factor]):
                self._multiply(type, factor)
            case ("Add" | "AddV2" | "BiasAdd", [shift]):
                self._shift("AddV2", shift)
            case ("Sub", [shift]):
                self._shift("Sub", shift)
            case (type, [scale, offset, mean, variance]):
                definition = op_def(type)
                assert definition is not None
                epsilon = {**definition.defaults, **op.attributes}["epsilon"].partition(" : ")[0]
                spread = self._emit("AddV2", variance, self._constant(f"dense<{epsilon}> : tensor<f32>"))
                self._shift("Sub", mean)
                self._multiply("Mul", self._emit("Mul", self._emit("Rsqrt", spread), scale))
                self._shift("AddV2", offset)

    def _multiply(self, type: str, factor: Value) -> None:
        self._scale = self._emit(type, self._scale or self._filled("1.000000e+00"), factor)
        self._bias = self._bias and self._emit(type, self._bias, factor)

    def _shift(self, type: str, shift: Value) -> None:
        self._bias = self._emit(type, self._bias or self._filled("0.000000e+00"), shift)

    def _biased(self, before: Operation) -> Operation:
        result = self._layer.results[0]
        if self._bias is None:
            return self._node("Identity", [result], before)
        is_first = (as_string(self._layer.attributes.get("data_format")) or "").startswith("NC")
        return self._node("BiasAdd", [result, self._bias], before, data_format=quote("NCHW" if is_first else "NHWC"))

    def _reshaped(self, value: Value, shape: Sequence[int]) -> Value:
        elements = shape[0] if len(set(shape)) == 1 else list(shape)
        sizes = self._constant(f"dense<{elements}> : tensor<{len(shape)}xi32>")
        return self._node("Reshape", [value, sizes], self._layer, Tshape="i32").results[0]

    def _filled(self, element: str) -> Value:
        return self._constant(f"dense<{element}> : tensor<{self._channels}x{self._element}>")

    def _constant(self, text: str) -> Value:
        return self._placed(build_constant(self._name("Const"), self._layer.location, text), self._layer).results[0]

    def _emit(self, type: str, *operands: Value) -> Value:
        return self._node(type, operands, self._layer).results[0]

    def _node(self, type: str, operands: Sequence[Value], before: Operation, **attributes: str) -> Operation:
        results, attributes = [tensor_of(self._element)], {"T": self._element, **attributes}
        return self._placed(build_node(type, self._name(type), before.location, operands, results, attributes), before)

    def _name(self, type: str) -> str:
        return self._namer.new_name(f"{name_of(self._layer)}/{type}")

    def _placed(self, op: Operation, before: Operation) -> Operation:
        op.set_attributes({"_mlir_device": self._layer.attributes.get("_mlir_device")})
        insert_before(before, op)
        return op
