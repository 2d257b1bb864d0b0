"""The nodes of one graph or function, as ops of `tfg`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tfacts.formats.messages import Message
from tfacts.formats.node_templates import Template
from tfacts.formats.source import GraphSource
from tfacts.ir.attributes import format_array, quote
from tfacts.ir.core import Block, Location, Operation, Value
from tfacts.ir.entry_points import split_tensor_name
from tfacts.ir.node_types import argument_types
from tfacts.ir.types import TFG_CONTROL, UNTYPED, as_tensor
from tfacts.support.diagnostics import suggestion

STAND_IN = "tfg._TfactsMissing"
_MOST_RESULTS = 1 << 16  # of an op whose definition is not known


class NodeImporter:
    """Add every node, then `connect` them, then `finish`. What is wrong with a node is reported to the source."""

    def __init__(self, source: GraphSource, block: Block, in_function: bool) -> None:
        self._source = source
        self._block = block
        self._in_function = in_function
        self._added: list[tuple[Operation, Template, Message, Value]] = []  # The value is the node's control.
        self._nodes: dict[str, tuple[Operation, Template]] = {}
        self._arguments: dict[str, Value] = {}
        self._controls: dict[str, Value] = {}
        # For each node whose results are not known: those that were asked for, by the name of their output.
        self._found: dict[Operation, dict[str, list[Value]]] = {}

    def add_argument(self, name: str, type: str, function: Location) -> None:
        if name in self._arguments or ":" in name:
            self._source.report(function, "input", f"the name of the argument '{name}' is taken, or has a colon")
        self._arguments[name] = self._block.add_argument(type)
        self._controls[name] = self._block.add_argument(TFG_CONTROL)

    def add_node(self, name: str, node: Message, template: Template, location: Location) -> None:
        op = Operation(template.op_name, location, {**template.attributes, "_mlir_name": quote(name)})
        op.create_results(template.result_types)
        control = Value(TFG_CONTROL, op, 0)
        self._added.append((op, template, node, control))
        self._block.append(op)
        if not name or name in self._controls:
            self._source.report(location, "duplicate", "two nodes have this name" if name else "a node has no name")
        else:
            self._nodes[name], self._controls[name] = (op, template), control
        for defect in template.defects:
            self._source.report(location, *defect)

    def connect(self) -> None:
        for op, template, node, _ in self._added:
            data: list[Value] = []
            controls = []
            for name in node.input:
                if name[:1] == "^":
                    controls.append(self.control(name[1:], op.location))
                    continue
                if controls:
                    self._source.report(op.location, "order", f"the input '{name}' follows a control input")
                data += self.values(name, op.location)
            op.set_operands(data + controls)
            if (definition := template.definition) and UNTYPED in [value.type for value in data]:
                groups = argument_types(definition.inputs, {**definition.defaults, **op.attributes})
                adopt_types(data, (type for group in groups or () for type in group))

    def finish(self) -> None:
        for op, outputs in self._found.items() if self._in_function else ():
            names = {value: f"{output}:{i}" for output, values in outputs.items() for i, value in enumerate(values)}
            op.set_attributes({"_tfacts_results": format_array(quote(names[each]) for each in op.results)})
        for op, _, _, control in self._added:
            control.index = len(op.results)
            op.results = [*op.results, control]

    def control(self, name: str, user: Location) -> Value:
        return self._controls.get(name) or self.stand_in(user, self._no_node(name)).results[1]

    def values(self, reference: str, user: Location) -> list[Value]:
        """What an input names, or else one stand-in."""
        if (found := self.lookup(reference)) is not None:
            is_short = self._in_function and reference.count(":") < 2  # An export writes `node:output:index`.
            if is_short and ":" not in (path := split_tensor_name(reference)[0]) and path in self._nodes:
                self._source.report(user, "spelling", f"'{reference}' does not name an output of that node")
            return found
        name = reference.partition(":")[0] if self._in_function else split_tensor_name(reference)[0]
        if name in self._nodes:
            op_type = self._nodes[name][0].name.removeprefix("tfg.")
            text = f"'{reference}' is not an output of that {op_type} node"
        elif name in self._arguments:
            text = f"'{reference}' names a part of an argument that is one tensor"
        else:
            text = self._no_node(name)
        return [self.stand_in(user, text).results[0]]

    def lookup(self, reference: str) -> list[Value] | None:
        """What `node:index` names in a graph; in a function, `argument`, `node:output` or `node:output:index`."""
        path, index = split_tensor_name(reference)
        if path in self._arguments:
            return None if index else [self._arguments[path]]
        name, _, output = path.partition(":") if self._in_function else (path, "", "")
        if name not in self._nodes:
            return None
        op, template = self._nodes[name]
        if template.outputs is None:
            values = self._grown(op, output, index + 1) if index < _MOST_RESULTS else ()
        elif output in template.outputs:
            values = op.results[template.outputs[output]]
        else:
            values = () if output else op.results
        if output and path == reference and (template.outputs is None or output in template.outputs):
            return list(values)
        return [values[index]] if index < len(values) else None

    def stand_in(self, user: Location, text: str, kind: str = "input") -> Operation:
        """Report a missing input, and add an op whose result and control can take its place."""
        self._source.report(user, kind, text)
        op = Operation(STAND_IN, self._source.locate(self._source.labels[user.offset]), {"why": quote(text)})
        op.create_results((UNTYPED, TFG_CONTROL))
        self._block.append(op)
        return op

    def _grown(self, op: Operation, output: str, count: int) -> Sequence[Value]:
        values = self._found.setdefault(op, {}).setdefault(output, [])
        added = [Value(UNTYPED, op, len(op.results) + index) for index in range(count - len(values))]
        values += added
        op.results = [*op.results, *added]
        return values

    def _no_node(self, name: str) -> str:
        # Each suggestion searches all the nodes, so only the first defect gets one.
        return f"there is no node '{name}'{'' if self._source.defects else suggestion(name, self._controls)}"


def adopt_types(values: Iterable[Value], types: Iterable[str]) -> None:
    """The result of an unknown op has the type that its user wants."""
    for value, type in zip(values, types, strict=False):
        if value.type == UNTYPED and isinstance(value.owner, Operation) and as_tensor(type):
            value.type = type
