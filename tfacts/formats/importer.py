"""A GraphDef as a module: a `tfg.graph`, and a private `tfg.func` for each function of its library."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from tfacts.formats.attributes import AttributeFormatter
from tfacts.formats.constants import HeldTensor
from tfacts.formats.dtypes import element_type
from tfacts.formats.messages import Message
from tfacts.formats.node_templates import NodeTemplates
from tfacts.formats.nodes import NodeImporter, adopt_types
from tfacts.formats.source import GraphSource
from tfacts.ir.attributes import UNIT, deferred_constant, format_array, format_dictionary, format_symbol, quote
from tfacts.ir.core import Block, Location, Module, Operation, build, types_of
from tfacts.ir.entry_points import Asset, EntryPoint
from tfacts.ir.functions import format_attribute_list
from tfacts.ir.node_types import tensor_of
from tfacts.ir.types import FunctionType
from tfacts.ops.registry import Argument, OpDef


def read_op_def(signature: Message) -> OpDef:
    def argument(each: Message) -> Argument:
        attribute = each.type_attr or each.type_list_attr
        return Argument(
            each.name, f"${attribute}" if attribute else element_type(each.type), each.number_attr, each.is_ref
        )

    stated = (each for each in signature.attr if each.HasField("default_value"))
    defaults = {each.name: AttributeFormatter().value(each.default_value) for each in stated}
    return OpDef(list(map(argument, signature.input_arg)), list(map(argument, signature.output_arg)), defaults)


def import_graph(source: GraphSource, graph: Message, entries: Sequence[EntryPoint], assets: Sequence[Asset]) -> Module:
    return _Importer(source).module(graph, entries, assets)


class _Importer:
    def __init__(self, source: GraphSource) -> None:
        self._source = source
        self._constants: list[Callable[[], str]] = []
        self._formatter = AttributeFormatter(self._defer)
        self._library: dict[str, OpDef] = {}
        self._templates = NodeTemplates(self._library, self._formatter)

    def module(self, graph: Message, entries: Sequence[EntryPoint], assets: Sequence[Asset]) -> Module:
        root = _with_block("builtin.module", self._source.locate(""))
        functions: dict[str, tuple[Message, Location, int]] = {}
        for place, function in enumerate(graph.library.function):
            name = function.signature.name
            if name not in functions:
                functions[name] = function, self._source.locate(f"@{name}"), place
                self._library[name] = read_op_def(function.signature)
            elif _essence(function) != _essence(functions[name][0]):
                self._source.report(functions[name][1], "duplicate", "two different functions have this name")
        described = [entry.to_op(self._source.locate(f"{entry.role} {entry.name}")) for entry in entries]
        described += (asset.to_op(self._source.locate(f"asset {asset.filename}")) for asset in assets)
        tensors = [name for entry in entries for name in (*entry.feeds.values(), *entry.fetches.values())]
        root.body.append(self._graph(graph, root.location, [*tensors, *(each.tensor for each in assets)]))
        gradients = {each.function_name: each.gradient_func for each in graph.library.gradient}
        for op in (*described, *(self._function(*each, gradients) for each in functions.values())):
            root.body.append(op)
        return Module(root, constants=self._constants, is_imported=True)

    def _defer(self, tensor: Message) -> str:
        self._constants.append(HeldTensor(tensor))
        return deferred_constant(len(self._constants) - 1)

    def _graph(self, graph: Message, location: Location, named: Sequence[str]) -> Operation:
        versions = graph.versions
        bad = f", bad_consumers = {format_array(map(str, versions.bad_consumers))}" if versions.bad_consumers else ""
        op = _with_block("tfg.graph", location)
        producer = versions.producer or graph.version
        op.attributes = {
            "version": f"#tf_type.version<producer = {producer}, min_consumer = {versions.min_consumer}{bad}>"
        }
        importer = NodeImporter(self._source, op.body, None)
        importer.add_nodes(graph.node, self._templates, "")
        for tensor in named:  # these may be the only users of an unknown op's results
            importer.lookup(tensor)
        importer.finish()
        self._source.remember(op, None)
        return op

    def _function(self, function: Message, location: Location, place: int, gradients: Mapping[str, str]) -> Operation:
        signature, op = function.signature, _with_block("tfg.func", location)
        definition = self._library[signature.name]
        importer = NodeImporter(self._source, op.body, place)
        for argument in definition.inputs:
            importer.add_argument(argument.name, tensor_of(argument.type), location)
        importer.add_nodes(function.node_def, self._templates, f"@{signature.name}")
        returned = []
        for output in definition.outputs:
            values = importer.values(function.ret[output.name], location) if output.name in function.ret else []
            if len(values) != 1:
                text = f"the output '{output.name}' is given {len(values)} values, not 1"
                is_list = output.name in function.ret and (output.repeats or output.type.startswith("$"))
                values = [importer.stand_in(location, text, "unsupported" if is_list else "input").results[0]]
            returned += values
        results = [tensor_of(output.type) for output in definition.outputs]
        adopt_types(returned, results)
        controls = sorted(function.control_ret)
        names = format_array(format_dictionary({"tfg.name": quote(name)}) for name in controls)
        returned += (importer.control(function.control_ret[name], location) for name in controls)
        ending = self._source.locate(f"@{signature.name}")  # The function's defects are not this op's.
        op.body.append(build("tfg.return", ending, returned, attributes={"control_ret_attrs": names}))
        op.set_attributes(self._header(function, FunctionType(types_of(op.body.arguments), results), gradients))
        importer.finish()
        self._source.remember(op, place)
        return op

    def _header(self, function: Message, type: FunctionType, gradients: Mapping[str, str]) -> dict[str, str | None]:
        signature, arguments = function.signature, []
        stated, unique_ids = function.arg_attr, function.resource_arg_unique_id
        for index, argument in enumerate(signature.input_arg):
            attributes = self._formatter.attributes(stated[index].attr, "tf.") if index in stated else {}
            if index in unique_ids:
                attributes["tf._resource_arg_unique_id"] = f"{unique_ids[index]} : i64"
            arguments += [attributes | {"tfg.name": quote(argument.name)}, {}]
        return {
            **self._formatter.attributes(function.attr, "tf."),
            "sym_name": quote(signature.name),
            "sym_visibility": quote("private"),
            "function_type": str(type),
            "arg_attrs": format_attribute_list(arguments),
            "res_attrs": format_attribute_list([{"tfg.name": quote(each.name)} for each in signature.output_arg]),
            "description": quote(signature.description) if signature.description else None,
            "is_stateful": UNIT if signature.is_stateful else None,
            "gradient": format_symbol(gradients[signature.name]) if gradients.get(signature.name) else None,
        }


def _essence(function: Message) -> object:
    """What TensorFlow compares of two functions that have one name."""
    nodes = {
        node.name: (
            node.op,
            node.device,
            sorted(node.input, key=lambda name: name if name.startswith("^") else ""),
            {name: node.attr[name] for name in node.attr if not name.startswith("_")},
        )
        for node in function.node_def
    }
    return function.signature, dict(function.attr), dict(function.ret), dict(function.control_ret), nodes


def _with_block(name: str, location: Location) -> Operation:
    op = Operation(name, location)
    op.add_region([Block()])
    return op
