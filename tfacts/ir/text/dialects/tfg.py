"""The `tfg` dialect: graphs, functions and nodes. Its ops with regions are in `tfg_regions`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache, partial

from tfacts.ir.attributes import (
    UNIT,
    as_array,
    as_dictionary,
    as_integer,
    as_string,
    format_array,
    format_dictionary,
    format_symbol,
    is_plain_string,
    quote,
)
from tfacts.ir.core import Operation, Value, types_of
from tfacts.ir.functions import argument_attributes, function_type, result_attributes, symbol_name
from tfacts.ir.structure import control_operands, data_operands
from tfacts.ir.text.dialects import func
from tfacts.ir.text.dialects.tfg_lines import parse_node_ending, read_node_lines
from tfacts.ir.text.parser import Parser
from tfacts.ir.text.printer import Printer, attribute_dictionary
from tfacts.ir.text.scopes import Reference, control_named
from tfacts.ir.text.syntax import Syntax, ValueNames
from tfacts.ir.types import CONTROLS, TFG_CONTROL, UNTYPED

_KEYWORD_ATTRIBUTES = {"_mlir_device": "device", "_mlir_assigned_device": "assigned_device", "_mlir_name": "name"}
_KEYWORD = re.compile(r"(device|assigned_device|name)\s*\((?=\s*\")")
_FUNCTIONAL = re.compile(r"tfg\.(?:(?:Stateless|Stateful)?(?:If|Case|While)|For)")
_INDEX = re.compile(r"[0-9]{1,9}")


def parse_references(parser: Parser, brackets: str) -> list[Reference]:
    """Data inputs in `()` or control inputs in `[]`; either may be left out."""
    return parser.enclosed(brackets, parser.reference) if parser.at(brackets[0]) else []


def set_inputs(
    parser: Parser, op: Operation, data: Sequence[Reference], types: Sequence[str], controls: Sequence[Reference]
) -> None:
    values = parser.resolve(data, types, op)
    if controls:
        values += parser.resolve(controls, [TFG_CONTROL] * len(controls), op)
    op.set_operands(values)


def format_data(printer: Printer, values: Sequence[Value]) -> str:
    return f"({printer.values(values)})" if values else ""


def format_controls(printer: Printer, op: Operation) -> str:
    return f" [{printer.values(controls)}]" if (controls := control_operands(op)) else ""


def format_types(values: Sequence[Value]) -> str:
    return f" : {', '.join(types_of(values))}" if values else ""


@lru_cache(maxsize=4096)
def _data_name(op_name: str) -> str:
    return "outs" if _FUNCTIONAL.fullmatch(op_name) else op_name.removeprefix("tfg.")


def name_results(op: Operation) -> ValueNames:
    results = op.results
    return [(results[0], _data_name(op.name)), (results[-1], "ctl")] if len(results) > 1 else [(results[0], "ctl")]


def _parse_node(parser: Parser, op: Operation) -> None:
    data, controls = parse_references(parser, "()"), parse_references(parser, "[]")
    keywords = {}
    while keyword := parser.match(_KEYWORD):
        keywords[f"_mlir_{keyword[1]}"] = parser.string()
        parser.expect(")")
    attributes, inputs, results = parse_node_ending(parser)
    op.attributes = {**attributes, **keywords}
    set_inputs(parser, op, data, inputs, controls)
    op.create_results(results)


def _print_node(printer: Printer, op: Operation) -> str:
    names, data, controls, types = printer.value_names, [], [], []
    for value in op.operands:
        if value.type in CONTROLS:
            controls.append(names[value])
        else:
            data.append(names[value])
            types.append(value.type)
    text = f"({', '.join(data)})" if data else ""
    if controls:
        text += f" [{', '.join(controls)}]"
    others = dict(op.attributes)
    for attribute, keyword in _KEYWORD_ATTRIBUTES.items():
        if attribute in others and is_plain_string(others[attribute]) and (string := others.pop(attribute)) != '""':
            text += f" {keyword}({string})"
    return text + _format_node_ending(tuple(others.items()), tuple(types), *types_of(op.results[:-1]))


@lru_cache(maxsize=4096)
def _format_node_ending(attributes: tuple[tuple[str, str], ...], inputs: tuple[str, ...], *results: str) -> str:
    text = f" {format_dictionary(dict(attributes))}" if attributes else ""
    if results or (inputs and inputs[0].startswith("(")):
        return f"{text} : ({', '.join(inputs)}) -> ({', '.join(results)})"
    return f"{text} : {', '.join(inputs)}" if inputs else text


def _parse_graph(parser: Parser, op: Operation) -> None:
    if not parser.at("#"):
        raise parser.expected("the graph's version, as '#tf_type.version<...>'")
    version = {"version": parser.attribute()}
    op.attributes = (parser.dictionary() if parser.keyword("attributes") else {}) | version
    parser.region(op, needs_block=True)


def _print_graph(printer: Printer, op: Operation) -> str:
    header = f" {op.attributes['version']}{attribute_dictionary(op, ['version'], 'attributes ')}"
    return f"{header} {printer.region(op, op.regions[0], entry_header=False)}"


def _parse_function(parser: Parser, op: Operation) -> None:
    header = func.parse_visibility(parser) | ({"generic": UNIT} if parser.keyword("generic") else {})
    header["sym_name"] = quote(parser.symbol())
    arguments: list[func.Parameter] = []
    for each in parser.enclosed("()", lambda: func.parse_parameter(parser)):
        control = each.reference and each.reference._replace(name=f"{each.reference.name}.ctl")
        arguments += each, func.Parameter(control, TFG_CONTROL, {})
    func.parse_rest_of_function(parser, op, header, func.parse_results(parser, arguments))


def _print_function(printer: Printer, op: Operation) -> str:
    name, visibility = symbol_name(op), func.format_visibility(op)
    inputs, results = function_type(op)
    if op.regions[0]:
        _pair_control_names(printer, op.body.arguments)
        inputs = [f"{printer.value(argument)}: {argument.type}" for argument in op.body.arguments]
    arguments = map(func.format_parameter, inputs[::2], argument_attributes(op)[::2])
    indent = " " * (len(f"tfg.func {visibility}@(") + len(name.encode("utf-8", "surrogateescape")))
    text = f" {visibility}{'generic ' if 'generic' in op.attributes else ''}{format_symbol(name)}"
    text += f"({f', {printer.newline}{indent}'.join(arguments)})"
    if results:
        listed = map(func.format_parameter, results, result_attributes(op))
        text += f"{printer.newline}     -> ({f', {printer.newline}         '.join(listed)})"
    text += printer.newline + func.format_function_attributes(op, "generic")
    return f"{text} {printer.region(op, op.regions[0], entry_header=False)}" if op.regions[0] else text


def _pair_control_names(printer: Printer, arguments: Sequence[Value]) -> None:
    """A control is not declared, so its name must follow from its argument's, even if that had to be made unique."""
    for argument, control in zip(arguments[::2], arguments[1::2], strict=True):
        if control_named(printer.value(control)) != (name := f"{printer.value(argument)}.ctl"):
            printer.value_names[control] = name


def _name_arguments(op: Operation) -> ValueNames:
    for argument, attributes in zip(op.body.arguments if op.regions[0] else (), argument_attributes(op), strict=False):
        if argument.type != TFG_CONTROL and (name := as_string(attributes.get("tfg.name"))):
            yield argument, name
            yield op.body.arguments[argument.index + 1], f"{name}.ctl"


def _parse_return(parser: Parser, op: Operation) -> None:
    data = parse_references(parser, "()")
    controls = (
        parser.enclosed("[]", lambda: (parser.reference(), parser.optional_dictionary())) if parser.at("[") else []
    )
    control_attributes = format_array(format_dictionary(attributes) for _, attributes in controls)
    op.attributes = parser.optional_dictionary() | {"control_ret_attrs": control_attributes}
    set_inputs(parser, op, data, parser.types() if parser.accept(":") else [], [control for control, _ in controls])


def _print_return(printer: Printer, op: Operation) -> str:
    data, controls = data_operands(op), control_operands(op)
    attributes = [*map(as_dictionary, as_array(op.attributes.get("control_ret_attrs"))), *[{}] * len(controls)]
    listed = ", ".join(map(func.format_parameter, map(printer.value, controls), attributes))
    text = format_data(printer, data) + (f" [{listed}]" if controls else "")
    return text + attribute_dictionary(op, ["control_ret_attrs"]) + format_types(data)


def _parse_get_result(parser: Parser, op: Operation) -> None:
    set_inputs(parser, op, parse_references(parser, "()"), [UNTYPED], [])
    name = parser.string()
    parser.expect(":")
    number = int(parser.require(_INDEX, "the result's number")[0])
    op.attributes = parser.optional_dictionary() | {"name": name, "number": f"{number} : i32"}
    op.create_results([UNTYPED])


def _print_get_result(printer: Printer, op: Operation) -> str:
    choice = f"{op.attributes['name']} : {as_integer(op.attributes['number'])}"
    return f"({printer.values(op.operands)}) {choice}{attribute_dictionary(op, ['name', 'number'])}"


def _is_plain_get_result(op: Operation) -> bool:
    return types_of([*op.operands, *op.results]) == [UNTYPED] * 2 and is_plain_string(op.attributes["name"])


NODE = Syntax(_parse_node, _print_node, result_names=name_results)
_read_lines = partial(read_node_lines, NODE)
OPS = {
    "tfg.graph": Syntax(
        _parse_graph, _print_graph, "tfg", fits=lambda op: op.attributes["version"][0] == "#", read_lines=_read_lines
    ),
    "tfg.func": Syntax(
        _parse_function, _print_function, default_dialect="tfg", argument_names=_name_arguments, read_lines=_read_lines
    ),
    "tfg.return": Syntax(_parse_return, _print_return),
    "tfg.get_result": Syntax(_parse_get_result, _print_get_result, fits=_is_plain_get_result),
}
