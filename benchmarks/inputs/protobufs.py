"""Writes SavedModels and frozen GraphDefs."""

from __future__ import annotations

import random
import struct
from collections.abc import Iterable
from pathlib import Path

from inputs.shapes import Function
from tfacts.formats.messages import Message, new_message

_FLOAT, _STRING = 1, 7
_OUTPUT_NAMES = {"VarHandleOp": "resource", "ReadVariableOp": "value", "AddN": "sum", "Relu": "activations"}
_OUTPUT_NAMES |= {"Const": "output", "StatefulPartitionedCall": "output", "Rsqrt": "y", "Mul": "z", "AddV2": "z"}


class _Nodes:
    """Adds nodes to a graph or to a function, which spell their inputs differently."""

    def __init__(self, nodes: Message, in_function: bool = False) -> None:
        self.nodes = nodes
        self.in_function = in_function

    def add(self, name: str, op: str, *inputs: str, **types: int) -> str:
        """Gives the name of the node's first output."""
        node = self.nodes.add(name=name, op=op, input=inputs)
        for key, dtype in types.items():
            node.attr[key].type = dtype
        return f"{name}:{_OUTPUT_NAMES[op]}:0" if self.in_function else name

    @property
    def attributes(self) -> Message:
        """Those of the last node."""
        return self.nodes[-1].attr

    def input(self, name: str) -> str:
        placeholder = self.add(name, "Placeholder", dtype=_FLOAT)
        for size in (-1, 4):
            self.attributes["shape"].shape.dim.add(size=size)
        return placeholder

    def handle(self, name: str, layer: int) -> str:
        handle = self.add(name, "VarHandleOp", dtype=_FLOAT)
        self.attributes["shared_name"].s = f"weight{layer}".encode()
        self.attributes["shape"].shape.dim.add(size=4)
        return handle

    def constant(self, name: str, size: int, content: bytes) -> str:
        constant = self.add(name, "Const", dtype=_FLOAT)
        tensor = self.attributes["value"].tensor
        tensor.dtype, tensor.tensor_content = _FLOAT, content
        tensor.tensor_shape.dim.add(size=size)
        return constant

    def body(self, function: Function, x: str) -> str:
        """With its two restoring nodes, a layer has ten."""
        ends: list[str] = []
        for n in function.layers:
            given = x if function.previous(n) is None else ends[-1]
            read = self.add(f"layer{n}/read", "ReadVariableOp", self.handle(f"layer{n}/weight", n), dtype=_FLOAT)
            scale = self.add(f"layer{n}/scale", "Rsqrt", self.constant(f"layer{n}/c", 4, b"\0\0\x80?" * 4), T=_FLOAT)
            weight = self.add(f"layer{n}/scaled", "Mul", read, scale, T=_FLOAT)
            product = self.add(f"layer{n}/product", "Mul", given, weight, T=_FLOAT)
            total = self.add(f"layer{n}/sum", "AddV2", product, given, T=_FLOAT)
            ends.append(self.add(f"layer{n}/relu", "Relu", total, T=_FLOAT))
        value = ends[-1]
        if function.wide:
            value = self.add(f"{function.name}/sum", "AddN", *ends, T=_FLOAT)
            self.attributes["N"].i = len(ends)
        for callee in function.callees:
            value = self.add(f"{function.name}/call_{callee}", "StatefulPartitionedCall", value)
            self.attributes["f"].func.name = callee
            self.attributes["Tin"].list.type.append(_FLOAT)
            self.attributes["Tout"].list.type.append(_FLOAT)
        return value


def write_saved_model(functions: Iterable[Function], folder: Path, trunk: Function | None = None) -> None:
    """Signatures are parts of the graph, and other functions are in its library.

    With a `trunk`, all signatures have one input, which goes through that part of the graph first.
    """
    model = new_message("SavedModel")
    model.saved_model_schema_version = 1
    meta_graph = model.meta_graphs.add()
    meta_graph.meta_info_def.tags.append("serve")
    graph, layers = _Nodes(meta_graph.graph_def.node), 0
    if trunk:
        x = graph.input("x")
        start = graph.body(trunk, x)
    for function in functions:
        layers = max(layers, function.layers.stop)
        if function.exported:
            if not trunk:
                x = start = graph.input(f"{function.name}/x")
            signature = meta_graph.signature_def[function.name]
            for tensor, name in ((signature.inputs["x"], x), (signature.outputs["y"], graph.body(function, start))):
                tensor.name, tensor.dtype, tensor.tensor_shape.unknown_rank = f"{name}:0", _FLOAT, True
        else:
            definition = meta_graph.graph_def.library.function.add()
            definition.signature.name, definition.signature.is_stateful = function.name, True
            definition.signature.input_arg.add(name="x", type=_FLOAT)
            definition.signature.output_arg.add(name="y", type=_FLOAT)
            definition.ret["y"] = _Nodes(definition.node_def, in_function=True).body(function, "x")
    _add_restoring(graph, layers)
    meta_graph.saver_def.filename_tensor_name, meta_graph.saver_def.restore_op_name = "save/path:0", "save/restore"
    (folder / "variables").mkdir(parents=True, exist_ok=True)
    (folder / "variables" / "variables.index").touch()
    (folder / "saved_model.pb").write_bytes(model.SerializeToString())


def write_shared_graph(signatures: int, folder: Path) -> None:
    """Each signature adds a layer of its own to one graph, which has as many layers as there are signatures."""
    heads = (Function(f"head{n}", range(n, n + 1), exported=True) for n in range(signatures, 2 * signatures))
    write_saved_model(heads, folder, Function("trunk", range(signatures)))


def write_shared_function(signatures: int, folder: Path) -> None:
    """The same, with the shared layers in a function that each signature calls."""
    heads = (Function(f"head{n}", range(n, n + 1), ("trunk",), True) for n in range(signatures, 2 * signatures))
    write_saved_model([Function("trunk", range(signatures)), *heads], folder)


def _add_restoring(graph: _Nodes, layers: int) -> None:
    """One variable in a hundred is left out, for `check` to find."""
    restored = [n for n in range(layers) if n % 100 != 99]
    path = graph.add("save/path", "Placeholder", dtype=_STRING)
    tensors = graph.add("save/tensors", "RestoreV2", path, path, path)
    graph.attributes["dtypes"].list.type.extend([_FLOAT] * len(restored))
    for index, n in enumerate(restored):
        handle = graph.handle(f"save/weight{n}", n)
        graph.add(f"save/assign{n}", "AssignVariableOp", handle, f"{tensors}:{index}", dtype=_FLOAT)
    graph.add("save/restore", "NoOp", *(f"^save/assign{n}" for n in restored))


def write_dense_layers(size: int, folder: Path) -> None:
    """A chain of products with one matrix, each with a scale and a shift of its own: eight ops to a layer."""
    model = new_message("SavedModel")
    meta_graph = model.meta_graphs.add()
    meta_graph.meta_info_def.tags.append("serve")
    graph = _Nodes(meta_graph.graph_def.node)
    x = graph.input("x")
    value, weights = x, graph.constant("weights", 4, struct.pack("<16f", *range(16)))
    graph.attributes["value"].tensor.tensor_shape.dim.add(size=4)
    for n in range(max(1, size // 8)):
        variance, shift = (
            graph.constant(f"layer{n}/{name}", 4, struct.pack("<4f", n + 1, 1, 2, last))
            for name, last in (("variance", 3), ("shift", 4))
        )
        scale = graph.add(f"layer{n}/scale", "Rsqrt", variance, T=_FLOAT)
        value = graph.add(f"layer{n}/product", "MatMul", value, weights, T=_FLOAT)
        value = graph.add(f"layer{n}/scaled", "Mul", value, scale, T=_FLOAT)
        value = graph.add(
            f"layer{n}/shifted", "AddV2", value, graph.add(f"layer{n}/minus", "Neg", shift, T=_FLOAT), T=_FLOAT
        )
        value = graph.add(f"layer{n}/relu", "Relu", value, T=_FLOAT)
    signature = meta_graph.signature_def["serving_default"]
    for described, name in ((signature.inputs["x"], x), (signature.outputs["y"], value)):
        described.name, described.dtype = f"{name}:0", _FLOAT
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "saved_model.pb").write_bytes(model.SerializeToString())


def write_frozen_graph(size: int, path: Path) -> None:
    """From `x` to `y` through 100 constants that have `size` bytes in all."""
    floats, chance = size // 400, random.Random(0)
    with path.open("wb") as file:
        for n in range(100):
            # Messages that are written one after another read as one, so no more than a constant is in memory.
            part = new_message("GraphDef")
            graph = _Nodes(part.node)
            given = f"layer{n - 1}" if n else graph.add("x", "Placeholder", dtype=_FLOAT)
            weight = graph.constant(f"weight{n}", floats, chance.randbytes(4 * floats))
            graph.add("y" if n == 99 else f"layer{n}", "Mul", given, weight, T=_FLOAT)
            file.write(part.SerializeToString())
