"""The nodes of one graph or function, as ops of `tfg`."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tfacts.diagnostics import InputError, suggestion
from tfacts.graphdef.attributes import format_full_type
from tfacts.graphdef.messages import Message
from tfacts.ir.attributes import format_array, format_dictionary, format_symbol, quote
from tfacts.ir.core import Attributes, Block, Location, Operation, Value
from tfacts.ir.entry_points import split_tensor_name
from tfacts.ir.node_types import argument_types, result_types
from tfacts.ir.types import TFG_CONTROL, UNTYPED, as_tensor
from tfacts.ops.registry import OpDef, op_def

# No op has such a name, and a node that is called after such a function would be read as something else.
_RESERVED = re.compile(
    r"|func|graph|return|yield|condition|get_result|(?:Stateless|Stateful)?(?:If|Case|While|For)Region"
)
_MOST_RESULTS = 1 << 16  # of an op whose definition is not known


class _Node(NamedTuple):
    op: Operation
    definition: OpDef | None
    inputs: Sequence[str]
    outputs: dict[str, list[Value]]  # by the name of the output argument
    is_open: bool  # its results are not known, and are added as they are asked for


class NodeImporter:
    """Add every node, then `connect` them, then `finish`."""

    def __init__(self, block: Block, library: Mapping[str, OpDef], in_function: bool) -> None:
        self._block = block
        self._library = library
        self._in_function = in_function
        self._nodes: dict[str, _Node] = {}
        self._arguments: dict[str, Value] = {}
        self._controls: dict[str, Value] = {}

    def add_argument(self, name: str, type: str) -> None:
        self._arguments[name] = self._block.add_argument(type)
        self._controls[name] = self._block.add_argument(TFG_CONTROL)

    def add_node(self, node: Message, attributes: Attributes, location: Location) -> None:
        name, op_type = node.name, node.op
        if not name or name in self._controls:
            raise InputError(location, "two nodes have this name" if name else "a node has no name")
        definition = self._library.get(op_type) or op_def(op_type)
        groups = result_types(op_type, definition, attributes) if definition else None
        if _RESERVED.fullmatch(op_type):
            if op_type not in self._library:
                raise InputError(location, f"{op_type!r} is not the name of an op, or of a function of the library")
            attributes = {"f": f"#tf_type.func<{format_symbol(op_type)}, {format_dictionary(attributes)}>"}
            op_type = "LegacyCall"
        op = Operation(sys.intern(f"tfg.{op_type}"), location, {**attributes, **_node_attributes(node)})
        op.create_results([type for group in groups or () for type in group])
        results = iter(op.results)
        names = (argument.name for argument in definition.outputs) if definition else ()
        outputs = {name: [next(results) for _ in group] for name, group in zip(names, groups or (), strict=False)}
        self._nodes[name] = _Node(op, definition, list(node.input), outputs, groups is None)
        self._controls[name] = Value(TFG_CONTROL, op, 0)
        self._block.append(op)

    def connect(self) -> None:
        for op, definition, inputs, _, _ in self._nodes.values():
            data = [value for name in inputs if not name.startswith("^") for value in self.values(name, op.location)]
            op.set_operands([*data, *(self.control(name[1:], op.location) for name in inputs if name.startswith("^"))])
            if definition and any(value.type == UNTYPED for value in data):
                groups = argument_types(definition.inputs, {**definition.defaults, **op.attributes})
                adopt_types(data, (type for group in groups or () for type in group))

    def finish(self) -> None:
        for name, node in self._nodes.items():
            if node.is_open and self._in_function and node.outputs:
                indices = {
                    value: f"{output}:{i}" for output, values in node.outputs.items() for i, value in enumerate(values)
                }
                node.op.set_attributes(
                    {"_tfacts_results": format_array(quote(indices[each]) for each in node.op.results)}
                )
            self._controls[name].index = len(node.op.results)
            node.op.results = [*node.op.results, self._controls[name]]

    def control(self, name: str, user: Location) -> Value:
        if name not in self._controls:
            raise self._missing(name, user)
        return self._controls[name]

    def values(self, reference: str, user: Location) -> list[Value]:
        """What `node:index` names in a graph; in a function, `argument`, `node:output` or `node:output:index`."""
        path, index = split_tensor_name(reference)
        if path in self._arguments:
            return [self._arguments[path]]
        name, _, output = path.partition(":") if self._in_function else (path, "", "")
        if name not in self._nodes:
            raise self._missing(name, user)
        node = self._nodes[name]
        if node.is_open and index < _MOST_RESULTS:
            _grow(node, output, index + 1)
        values = node.outputs.get(output, []) if output or node.is_open else node.op.results
        if output and path == reference and output in node.outputs:
            return list(values)
        if index >= len(values):
            raise InputError(user, f"'{reference}' is not an output of that {node.op.name.removeprefix('tfg.')} node")
        return [values[index]]

    def _missing(self, name: str, user: Location) -> InputError:
        return InputError(user, f"there is no node '{name}'{suggestion(name, self._controls)}")


def _node_attributes(node: Message) -> dict[str, str]:
    attributes = {"_mlir_name": quote(node.name)}
    if node.device:
        attributes["_mlir_device"] = quote(node.device)
    if node.HasField("experimental_type"):
        attributes["_mlir_fulltype"] = format_full_type(node.experimental_type)
    return attributes


def _grow(node: _Node, output: str, count: int) -> None:
    values = node.outputs.setdefault(output, [])
    added = [Value(UNTYPED, node.op, len(node.op.results) + index) for index in range(count - len(values))]
    values += added
    node.op.results = [*node.op.results, *added]


def adopt_types(values: Iterable[Value], types: Iterable[str]) -> None:
    """The result of an unknown op has the type that its user wants."""
    for value, type in zip(values, types, strict=False):
        if value.type == UNTYPED and isinstance(value.owner, Operation) and as_tensor(type):
            value.type = type
