"""A module as a GraphDef. What was imported from a message starts from it, and only its edits are patched in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tfacts.formats.attribute_export import patch_attributes
from tfacts.formats.dtypes import type_number
from tfacts.formats.importer import read_op_def
from tfacts.formats.malformed import Malformed, refusing_at
from tfacts.formats.messages import Message, copy_of
from tfacts.formats.node_export import NodeExporter
from tfacts.formats.origin import Origin
from tfacts.formats.source import Defect, defects_in, imported_as, origin_of, require_whole
from tfacts.ir.attributes import as_array, as_dictionary, as_integer, as_string, symbol_paths
from tfacts.ir.core import Module, Operation
from tfacts.ir.entry_points import ASSET, ENTRY_POINT
from tfacts.ir.functions import argument_attributes, data_inputs, function_type, result_attributes, symbol_name
from tfacts.ir.graph_nodes import stated_versions
from tfacts.ir.structure import control_operands, data_operands
from tfacts.ir.types import element_type
from tfacts.ops.registry import OpDef
from tfacts.support.diagnostics import RewriteRefused

_UNIQUE_ID = "tf._resource_arg_unique_id"


def export_graph(module: Module, graph: Message) -> None:
    """Fill a GraphDef that has no nodes and no functions."""
    require_whole(module)
    graphs = [op for op in module.root.body if op.name == "tfg.graph"]
    for op in module.root.body:
        if op.name not in ("tfg.func", ENTRY_POINT, ASSET) and op not in graphs[:1]:
            raise RewriteRefused(op.location, f"'{op.name}' has no GraphDef form: only one tfg.graph and tfg.func do")
    functions = {op: graph.library.function.add() for op in module.root.body if op.name == "tfg.func"}
    library: dict[str, OpDef] = {}
    for op, function in functions.items():
        with refusing_at(op.location):
            _fill_header(function, op)
            library[function.signature.name] = read_op_def(function.signature)
    for op, function in functions.items():
        with refusing_at(op.location):
            if defect := next((each for _, each in defects_in(op) if each.is_lossy), None):
                _keep_broken(function, op, defect)
            else:
                _fill_body(function, op, module, library)
    _patch_gradients(graph.library, list(functions), origin_of(module))
    for op in graphs:
        NodeExporter(module, op.body, library, None).export(graph.node)
        if imported_as(op, "GraphDef") is None:
            _fill_versions(graph.versions, op)


def _fill_versions(versions: Message, graph: Operation) -> None:
    for field, version in stated_versions(graph):
        if field == "bad_consumers":
            versions.bad_consumers.append(version)
        else:
            setattr(versions, field, version)


def _fill_header(function: Message, op: Operation) -> None:
    if original := imported_as(op, "FunctionDef"):
        whole = copy_of(original.message)
        whole.ClearField("node_def")
        function.CopyFrom(whole)
        if original.attributes == op.attributes:
            return
    signature, arguments = function.signature, argument_attributes(op)[::2]
    signature.name = symbol_name(op)
    signature.description = as_string(op.attributes.get("description")) or ""
    signature.is_stateful = "is_stateful" in op.attributes
    _fill_arguments(signature.input_arg, arguments, data_inputs(op), "input")
    _fill_arguments(signature.output_arg, result_attributes(op), function_type(op).results, "output")
    patch_attributes(function.attr, _own(original.attributes) if original else {}, _own(op.attributes))
    for field in ("arg_attr", "resource_arg_unique_id", "ret"):
        function.ClearField(field)
    for index, attributes in enumerate(arguments):
        if _UNIQUE_ID in attributes:
            function.resource_arg_unique_id[index] = as_integer(attributes.pop(_UNIQUE_ID)) or 0
        if own := _own(attributes):
            patch_attributes(function.arg_attr[index].attr, {}, own)


def _own(attributes: Mapping[str, str]) -> dict[str, str]:
    """The op's attributes that are also attributes of the message."""
    return {name.removeprefix("tf."): text for name, text in attributes.items() if name.startswith("tf.")}


def _fill_arguments(listed: Message, attributes: Sequence[Mapping[str, str]], types: Sequence[str], stem: str) -> None:
    known = {each.name: copy_of(each) for each in listed}
    del listed[:]
    for index, (described, type) in enumerate(zip(attributes, types, strict=True)):
        name = as_string(described.get("tfg.name")) or f"{stem}_{index}"
        was_handle = name in known and known[name].type == type_number("!tf_type.resource")
        if name in known and (not was_handle or element_type(type).startswith("!tf_type.resource")):
            listed.append(known[name])
        else:
            listed.add(name=name, type=type_number(element_type(type)))


def _keep_broken(function: Message, op: Operation, defect: Defect) -> None:
    """TensorFlow can never run a broken function, so it is written as it was read."""
    original = imported_as(op, "FunctionDef")
    if original is None or original.attributes != op.attributes or defect.kind == "unsupported":
        raise Malformed(f"this function cannot be written: {defect.text}")
    function.CopyFrom(original.message)


def _fill_body(function: Message, op: Operation, module: Module, library: Mapping[str, OpDef]) -> None:
    if not op.regions[0] or (end := op.body.last) is None:
        raise Malformed("a function without a body has no GraphDef form")
    signature = function.signature
    nodes = NodeExporter(module, op.body, library, [each.name for each in signature.input_arg])
    nodes.export(function.node_def)
    for output, reference in zip(signature.output_arg, map(nodes.reference, data_operands(end)), strict=True):
        if not nodes.is_spelled([function.ret.get(output.name, "")], [reference]):
            function.ret[output.name] = reference
    names = [as_string(as_dictionary(each).get("tfg.name")) for each in as_array(end.attributes["control_ret_attrs"])]
    targets = map(nodes.control, control_operands(end))
    controls = {name or target: target for name, target in zip(names, targets, strict=True)}
    if controls != dict(function.control_ret):
        function.ClearField("control_ret")
        function.control_ret.update(controls)
        signature.control_output[:] = controls


def _patch_gradients(library: Message, functions: Sequence[Operation], origin: Origin | None) -> None:
    """Drop the gradient entries of removed functions. Keep those for ops, which were never in the library."""
    gradients = {symbol_name(op): symbol_paths(op.attributes.get("gradient", "")) for op in functions}
    removed = {each.signature.name for each in origin.graph.library.function} - set(gradients) if origin else set()
    for index, entry in reversed(list(enumerate(library.gradient))):
        gradients.pop(entry.function_name, None)
        if removed & {entry.function_name, entry.gradient_func}:
            del library.gradient[index]
    for name, paths in gradients.items():
        for (gradient,) in paths:
            library.gradient.add(function_name=name, gradient_func=gradient)
