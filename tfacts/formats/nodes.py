"""The nodes of one graph or function, as ops of `tfg`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tfacts.formats.messages import Message
from tfacts.formats.node_templates import NodeTemplates, Template
from tfacts.formats.source import GraphSource
from tfacts.ir.attributes import format_array, quote
from tfacts.ir.core import Block, Location, Operation, Value
from tfacts.ir.entry_points import split_tensor_name
from tfacts.ir.graph_nodes import control_of
from tfacts.ir.node_types import argument_types
from tfacts.ir.types import TFG_CONTROL, UNTYPED, as_tensor
from tfacts.support.diagnostics import suggestion

STAND_IN = "tfg._TfactsMissing"
_MOST_RESULTS = 1 << 16  # of an op whose definition is not known


class NodeImporter:
    """Add the arguments, then the nodes, then `finish`. What is wrong with a node is reported to the source."""

    def __init__(self, source: GraphSource, block: Block, function: int | None) -> None:
        """`function` is a place in the library, or None for the graph."""
        self._source = source
        self._block = block
        self._function = function
        self._in_function = function is not None
        self._nodes: dict[str, Operation] = {}
        self._arguments: dict[str, Value] = {}
        self._usual: dict[str, Value] = {}  # Nearly every input is one of these, and needs no `lookup`.
        # For each node whose results are not known: those that were asked for, by the name of their output.
        self._found: dict[Operation, dict[str, list[Value]]] = {}

    def add_argument(self, name: str, type: str, function: Location) -> None:
        if name in self._arguments or ":" in name:
            self._source.report(function, "input", f"the name of the argument '{name}' is taken, or has a colon")
        self._arguments[name] = self._block.add_argument(type)
        self._block.add_argument(TFG_CONTROL)

    def add_nodes(self, nodes: Sequence[Message], known: NodeTemplates, suffix: str) -> None:
        names, templates, inputs = [], [], []
        for node in nodes:
            names.append(node.name)
            templates.append(known.of(node))
            inputs.append(node.input[:])
        ops = list(
            map(self._add_node, names, templates, self._source.add_nodes(self._function, suffix, names, templates))
        )
        if all(map(_is_plain, self._arguments)):
            self._usual |= self._arguments
        else:  # Such a name may hide a node's output.
            self._usual.clear()
        for op, template, references in zip(ops, templates, inputs, strict=True):
            operands = list(filter(None, map(self._usual.get, references)))
            op.set_operands(operands if len(operands) == len(references) else self._operands(op, template, references))

    def _add_node(self, name: str, template: Template, location: Location) -> Operation:
        op = Operation(template.op_name, location, template.attributes, name)
        types = template.result_types
        if len(types) == 1:  # Most nodes are such, and a list that is made whole is smaller.
            op.results = [Value(types[0], op, 0), Value(TFG_CONTROL, op, 1)]
        else:
            op.create_results((*types, TFG_CONTROL))
        self._block.append(op)
        if not name or name in self._arguments or self._nodes.setdefault(name, op) is not op:
            self._source.report(location, "duplicate", "two nodes have this name" if name else "a node has no name")
        elif template.first_output and _is_plain(name):
            self._usual[name + template.first_output if self._in_function else name] = op.results[0]
        for defect in template.defects:
            self._source.report(location, *defect)
        return op

    def _operands(self, op: Operation, template: Template, references: Iterable[str]) -> list[Value]:
        data: list[Value] = []
        controls = []
        for name in references:
            if name[:1] == "^":
                controls.append(self.control(name[1:], op.location))
                continue
            if controls:
                self._source.report(op.location, "order", f"the input '{name}' follows a control input")
            data += self.values(name, op.location)
        if (definition := template.definition) and UNTYPED in [value.type for value in data]:
            groups = argument_types(definition.inputs, {**definition.defaults, **template.attributes})
            adopt_types(data, (type for group in groups or () for type in group))
        return data + controls

    def finish(self) -> None:
        for op, outputs in self._found.items() if self._in_function else ():
            names = {value: f"{output}:{i}" for output, values in outputs.items() for i, value in enumerate(values)}
            op.set_attributes({"_tfacts_results": format_array(quote(names[each]) for each in op.results[:-1])})

    def control(self, name: str, user: Location) -> Value:
        if argument := self._arguments.get(name):
            return self._block.arguments[argument.index + 1]
        return control_of(self._nodes.get(name) or self.stand_in(user, self._no_node(name)))

    def values(self, reference: str, user: Location) -> list[Value]:
        """What an input names, or else one stand-in."""
        if value := self._usual.get(reference):
            return [value]
        if (found := self.lookup(reference)) is not None:
            is_short = self._in_function and reference.count(":") < 2  # An export writes `node:output:index`.
            if is_short and ":" not in (path := split_tensor_name(reference)[0]) and path in self._nodes:
                self._source.report(user, "spelling", f"'{reference}' does not name an output of that node")
            return found
        name = reference.partition(":")[0] if self._in_function else split_tensor_name(reference)[0]
        if name in self._nodes:
            op_type = self._nodes[name].name.removeprefix("tfg.")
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
        if (op := self._nodes.get(name)) is None or (template := self._source.templates[op.location.offset]) is None:
            return None
        is_whole = output and path == reference
        if template.outputs is None:
            values = self._grown(op, output, index + 1) if index < _MOST_RESULTS else []
            return values[:] if is_whole else values[index : index + 1] or None
        if output in template.outputs:
            results = template.outputs[output]
            if is_whole:
                return [op.results[each] for each in results]
        else:
            results = range(0 if output else len(template.result_types))
        return [op.results[results[index]]] if index < len(results) else None

    def stand_in(self, user: Location, text: str, kind: str = "input") -> Operation:
        """Report a missing input, and add an op whose result and control can take its place."""
        self._source.report(user, kind, text)
        op = Operation(STAND_IN, self._source.locate(self._source.label(user.offset)), {"why": quote(text)})
        op.create_results((UNTYPED, TFG_CONTROL))
        self._block.append(op)
        return op

    def _grown(self, op: Operation, output: str, count: int) -> list[Value]:
        values, control = self._found.setdefault(op, {}).setdefault(output, []), control_of(op)
        if added := [Value(UNTYPED, op, control.index + index) for index in range(count - len(values))]:
            values += added
            op.results = [*op.results[:-1], *added, control]
            control.index += len(added)
        return values

    def _no_node(self, name: str) -> str:
        # Each suggestion searches all the nodes, so only the first defect gets one.
        hint = "" if self._source.defects else suggestion(name, [*self._arguments, *self._nodes])
        return f"there is no node '{name}'{hint}"


def _is_plain(name: str) -> bool:
    """Whether an input that starts with this name can only mean it."""
    return ":" not in name and name[:1] != "^"


def adopt_types(values: Iterable[Value], types: Iterable[str]) -> None:
    """The result of an unknown op has the type that its user wants."""
    for value, type in zip(values, types, strict=False):
        if value.type == UNTYPED and isinstance(value.owner, Operation) and as_tensor(type):
            value.type = type
