"""The nodes of one graph or function, as ops of `tfg`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tfacts.formats.messages import Message
from tfacts.formats.node_templates import Template
from tfacts.ir.attributes import format_array, quote
from tfacts.ir.core import Block, Location, Operation, Value
from tfacts.ir.entry_points import split_tensor_name
from tfacts.ir.node_types import argument_types
from tfacts.ir.types import TFG_CONTROL, UNTYPED, as_tensor
from tfacts.support.diagnostics import InputError, suggestion

_MOST_RESULTS = 1 << 16  # of an op whose definition is not known


class NodeImporter:
    """Add every node, then `connect` them, then `finish`."""

    def __init__(self, block: Block, in_function: bool) -> None:
        self._block = block
        self._in_function = in_function
        self._nodes: dict[str, tuple[Operation, Template, Message]] = {}
        self._arguments: dict[str, Value] = {}
        self._controls: dict[str, Value] = {}
        # For each node whose results are not known: those that were asked for, by the name of their output.
        self._found: dict[Operation, dict[str, list[Value]]] = {}

    def add_argument(self, name: str, type: str) -> None:
        self._arguments[name] = self._block.add_argument(type)
        self._controls[name] = self._block.add_argument(TFG_CONTROL)

    def add_node(self, name: str, node: Message, template: Template, location: Location) -> None:
        if not name or name in self._controls:
            raise InputError(location, "two nodes have this name" if name else "a node has no name")
        op = Operation(template.op_name, location, {**template.attributes, "_mlir_name": quote(name)})
        op.create_results(template.result_types)
        self._nodes[name] = op, template, node
        self._controls[name] = Value(TFG_CONTROL, op, 0)
        self._block.append(op)

    def connect(self) -> None:
        for op, template, node in self._nodes.values():
            data: list[Value] = []
            controls = []
            for name in node.input:
                if name[:1] == "^":
                    controls.append(self.control(name[1:], op.location))
                else:
                    data += self.values(name, op.location)
            op.set_operands(data + controls)
            if (definition := template.definition) and UNTYPED in [value.type for value in data]:
                groups = argument_types(definition.inputs, {**definition.defaults, **op.attributes})
                adopt_types(data, (type for group in groups or () for type in group))

    def finish(self) -> None:
        for op, outputs in self._found.items() if self._in_function else ():
            names = {value: f"{output}:{i}" for output, values in outputs.items() for i, value in enumerate(values)}
            op.set_attributes({"_tfacts_results": format_array(quote(names[each]) for each in op.results)})
        for name, (op, _, _) in self._nodes.items():
            control = self._controls[name]
            control.index = len(op.results)
            op.results = [*op.results, control]

    def control(self, name: str, user: Location) -> Value:
        if name not in self._controls:
            raise self._missing(name, user)
        return self._controls[name]

    def values(self, reference: str, user: Location) -> list[Value]:
        """What `node:index` names in a graph; in a function, `argument`, `node:output` or `node:output:index`."""
        path, index = split_tensor_name(reference)
        if path in self._arguments:
            if index:
                raise InputError(user, f"'{reference}' names a part of an argument that is one tensor")
            return [self._arguments[path]]
        name, _, output = path.partition(":") if self._in_function else (path, "", "")
        if name not in self._nodes:
            raise self._missing(name, user)
        op, template, _ = self._nodes[name]
        if template.outputs is None:
            values = self._grown(op, output, index + 1) if index < _MOST_RESULTS else ()
        elif output in template.outputs:
            values = op.results[template.outputs[output]]
        else:
            values = () if output else op.results
        if output and path == reference and (template.outputs is None or output in template.outputs):
            return list(values)
        if index >= len(values):
            raise InputError(user, f"'{reference}' is not an output of that {op.name.removeprefix('tfg.')} node")
        return [values[index]]

    def _grown(self, op: Operation, output: str, count: int) -> Sequence[Value]:
        values = self._found.setdefault(op, {}).setdefault(output, [])
        added = [Value(UNTYPED, op, len(op.results) + index) for index in range(count - len(values))]
        values += added
        op.results = [*op.results, *added]
        return values

    def _missing(self, name: str, user: Location) -> InputError:
        return InputError(user, f"there is no node '{name}'{suggestion(name, self._controls)}")


def adopt_types(values: Iterable[Value], types: Iterable[str]) -> None:
    """The result of an unknown op has the type that its user wants."""
    for value, type in zip(values, types, strict=False):
        if value.type == UNTYPED and isinstance(value.owner, Operation) and as_tensor(type):
            value.type = type
