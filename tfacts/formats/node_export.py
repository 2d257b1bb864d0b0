"""The ops of one graph or function, as NodeDefs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from tfacts.formats.attribute_export import fill_full_type, patch_attributes
from tfacts.formats.constants import held_constant
from tfacts.formats.malformed import Malformed, refusing_at
from tfacts.formats.messages import Message
from tfacts.formats.source import imported_as
from tfacts.ir.attributes import as_array, as_string
from tfacts.ir.core import Attributes, Block, Module, Operation, Value
from tfacts.ir.entry_points import split_tensor_name
from tfacts.ir.graph_nodes import NodeNamer, name_of, op_type
from tfacts.ir.node_types import result_types
from tfacts.ir.structure import control_operands, data_operands, data_results, is_terminator
from tfacts.ops.registry import OpDef, op_def

_OWN_PREFIXES = ("_mlir_", "_tfacts_")  # these stand for fields of a node, or are notes between passes


class NodeExporter:
    """`arguments` has the name of each argument of a function, and is None for a graph."""

    def __init__(self, module: Module, block: Block, library: Mapping[str, OpDef], arguments: Sequence[str] | None):
        self._module = module
        self._library = library
        self._arguments = arguments
        namer = NodeNamer(block, arguments or ())
        self._names = {op: name_of(op) or namer.new_name(op_type(op)) for op in block if not is_terminator(op)}
        self._function_nodes = {} if arguments is None else {name: op for op, name in self._names.items()}
        self._outputs: dict[Operation, list[str]] = {}

    def export(self, nodes: Message) -> None:
        taken = set(self._arguments or ())
        for op, name in self._names.items():
            with refusing_at(op.location):
                if name in taken:
                    raise Malformed(f"two nodes are named '{name}'")
                taken.add(name)
                self._fill(nodes.add(), op)

    def _fill(self, node: Message, op: Operation) -> None:
        if not op.name.startswith("tfg.") or op.regions or op.name == "tfg.get_result":
            raise Malformed(f"'{op.name}' has no GraphDef form")
        original = imported_as(op, "NodeDef")
        before = original.attributes if original else {}
        if original:
            node.CopyFrom(original.message)
        if original is None or original.op_name != op.name:
            node.op = op_type(op)
        node.name = self._names[op]
        inputs = [*map(self.reference, data_operands(op)), *(f"^{self.control(v)}" for v in control_operands(op))]
        if not self.is_spelled(node.input, inputs):
            node.input[:] = inputs
        if op.attributes != before:
            self._patch(node, before, op.attributes)

    def _patch(self, node: Message, before: Attributes, after: Attributes) -> None:
        node.device = as_string(after.get("_mlir_device")) or ""
        if before.get("_mlir_fulltype") != after.get("_mlir_fulltype"):
            node.ClearField("experimental_type")
            if "_mlir_fulltype" in after:
                fill_full_type(node.experimental_type, after["_mlir_fulltype"])
        value = after.get("value", "")
        if before.get("value") != value and (tensor := held_constant(self._module, value)) is not None:
            node.attr["value"].tensor.CopyFrom(tensor)
            before = {**before, "value": value}
        spelled = {
            name: text if before.get(name) == text else self._module.with_constants(text)
            for name, text in after.items()
            if not name.startswith(_OWN_PREFIXES)
        }
        patch_attributes(node.attr, {n: t for n, t in before.items() if not n.startswith(_OWN_PREFIXES)}, spelled)

    def control(self, value: Value) -> str:
        """The name of the node or argument that defines a value."""
        if isinstance(value.owner, Operation):
            return self._names[value.owner]
        return (self._arguments or ())[value.index // 2]  # each argument is followed by its control

    def reference(self, value: Value) -> str:
        name, op = self.control(value), value.owner
        if not isinstance(op, Operation):
            return name
        if self._arguments is None:
            return f"{name}:{value.index}" if value.index else name
        if op not in self._outputs:
            self._outputs[op] = self._output_names(op)
        return f"{name}:{self._outputs[op][value.index]}"

    def _output_names(self, op: Operation) -> list[str]:
        """In a function, a result goes by the name of its output and its place in that."""
        names = [as_string(each) or "" for each in as_array(op.attributes.get("_tfacts_results"))]
        if not names and (definition := self._library.get(op_type(op)) or op_def(op_type(op))):
            groups = zip(definition.outputs, result_types(op_type(op), definition, op.attributes) or (), strict=False)
            names = [f"{output.name}:{index}" for output, group in groups for index in range(len(group))]
        if len(names) != len(data_results(op)):
            raise Malformed(f"the names of the outputs of '{op.name}' are not known")
        return names

    def is_spelled(self, written: Sequence[str], inputs: list[str]) -> bool:
        """Whether the inputs in the original file mean the same as these."""
        return list(written) == inputs or list(self._respelled(written, inputs)) == inputs

    def _respelled(self, written: Sequence[str], inputs: list[str]) -> Iterator[str]:
        for name in sorted(written, key=lambda each: each.startswith("^")):
            path, index = split_tensor_name(name)
            op = None if ":" in path else self._function_nodes.get(path)
            if op and index < len(data_results(op)):
                yield self.reference(op.results[index])  # in a function, but spelled as in a graph
            elif self._arguments is None or ":" not in path:
                yield f"{path}:{index}" if index else path
            elif path == name:  # all of an output
                yield from dict.fromkeys(each for each in inputs if each.startswith(f"{name}:"))
            else:
                yield f"{path}:{index}"
