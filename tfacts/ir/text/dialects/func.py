"""The `func` dialect."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tfacts.ir.attributes import format_dictionary, format_symbol, quote, symbol_paths
from tfacts.ir.core import Operation
from tfacts.ir.functions import (
    argument_attributes,
    format_attribute_list,
    function_type,
    result_attributes,
    symbol_name,
    visibility,
)
from tfacts.ir.text.dialects.common import terminator
from tfacts.ir.text.parser import Argument, Parser
from tfacts.ir.text.printer import Printer, attribute_dictionary, signature
from tfacts.ir.text.scopes import Reference
from tfacts.ir.text.syntax import Syntax
from tfacts.ir.types import FunctionType, format_results

_HEADER_ATTRIBUTES = ("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs")


class Parameter(NamedTuple):
    """An argument or result in a function's header."""

    reference: Reference | None
    type: str
    attributes: Mapping[str, str]


class Signature(NamedTuple):
    attributes: Mapping[str, str]  # `function_type`, `arg_attrs` and `res_attrs`
    named: Sequence[Argument]
    is_partly_named: bool


def parse_parameter(parser: Parser) -> Parameter:
    reference, type = parser.argument() if parser.at("%") else (None, parser.type())
    parameter = Parameter(reference, type, parser.optional_dictionary())
    parser.optional_location()
    return parameter


def parse_visibility(parser: Parser) -> dict[str, str]:
    keyword = parser.keyword("public", "private", "nested")
    return {"sym_visibility": sys.intern(f'"{keyword}"')} if keyword else {}


def parse_results(parser: Parser, arguments: Sequence[Parameter]) -> Signature:
    results = []
    if parser.accept("->"):
        is_list = parser.at("(")
        results = (
            parser.enclosed("()", lambda: parse_parameter(parser)) if is_list else [Parameter(None, parser.type(), {})]
        )
    attributes = {
        "function_type": str(FunctionType([each.type for each in arguments], [each.type for each in results])),
        "arg_attrs": format_attribute_list([each.attributes for each in arguments]),
        "res_attrs": format_attribute_list([each.attributes for each in results]),
    }
    named = [Argument(each.reference, each.type) for each in arguments if each.reference]
    return Signature({name: text for name, text in attributes.items() if text}, named, 0 < len(named) < len(arguments))


def parse_rest_of_function(parser: Parser, op: Operation, header: Mapping[str, str], signature: Signature) -> None:
    """The attributes and body that follow the signature."""
    written = parser.dictionary() if parser.keyword("attributes") else {}
    written.pop("arg_attrs", None)
    written.pop("res_attrs", None)
    op.attributes = {**written, **header, **signature.attributes}
    if signature.is_partly_named:
        raise parser.error("name all of a function's arguments, or none", op.location.offset)
    if parser.at("{") and not parser.at("{-#"):
        parser.region(op, signature.named, needs_block=True)
    else:
        op.add_region([])


def format_parameter(text: str, attributes: Mapping[str, str]) -> str:
    return f"{text} {format_dictionary(attributes)}" if attributes else text


def format_visibility(op: Operation) -> str:
    return f"{visibility(op)} " if "sym_visibility" in op.attributes else ""


def format_function_attributes(op: Operation, *shown_elsewhere: str) -> str:
    return attribute_dictionary(op, (*_HEADER_ATTRIBUTES, *shown_elsewhere), "attributes ")


def _parse_function(parser: Parser, op: Operation) -> None:
    header = parse_visibility(parser) | {"sym_name": quote(parser.symbol())}
    line = parser.rest_of_line()
    guess = line.removesuffix(" {").partition(" attributes ")[0] if line.endswith(" {") else ""
    parse_rest_of_function(parser, op, header, parser.remembered(guess, _parse_signature))


def _parse_signature(parser: Parser) -> Signature:
    return parse_results(parser, parser.enclosed("()", lambda: parse_parameter(parser)))


def _print_function(printer: Printer, op: Operation) -> str:
    inputs, results = function_type(op)
    if op.regions[0]:
        inputs = [f"{printer.value(argument)}: {argument.type}" for argument in op.body.arguments]
    text = f" {format_visibility(op)}{format_symbol(symbol_name(op))}"
    text += f"({', '.join(map(format_parameter, inputs, argument_attributes(op)))})"
    if any(attributes := result_attributes(op)):
        text += f" -> ({', '.join(map(format_parameter, results, attributes))})"
    elif results:
        text += f" -> {format_results(results)}"
    text += format_function_attributes(op)
    return f"{text} {printer.region(op, op.regions[0], entry_header=False)}" if op.regions[0] else text


def _is_local(symbol: str) -> bool:
    return len(symbol_paths(symbol)[0]) == 1


def parse_call(parser: Parser, op: Operation) -> None:
    """Parse `@callee(operands) attributes : type`."""
    callee = format_symbol(parser.symbol())
    references = parser.enclosed("()", parser.reference)
    op.attributes = parser.optional_dictionary() | {"callee": callee}
    parser.expect(":")
    inputs, results = parser.function_type()
    op.set_operands(parser.resolve(references, inputs, op))
    op.create_results(results)


def _print_call(printer: Printer, op: Operation) -> str:
    call = f"{op.attributes['callee']}({printer.values(op.operands)})"
    return f" {call}{attribute_dictionary(op, ['callee'])} : {signature(op)}"


def _parse_constant(parser: Parser, op: Operation) -> None:
    op.attributes = parser.optional_dictionary() | {"value": format_symbol(parser.symbol())}
    parser.expect(":")
    op.create_results([parser.type()])


def _print_constant(printer: Printer, op: Operation) -> str:
    return f"{attribute_dictionary(op, ['value'])} {op.attributes['value']} : {op.results[0].type}"


OPS = {
    "func.func": Syntax(_parse_function, _print_function, default_dialect="func"),
    "func.call": Syntax(parse_call, _print_call, fits=lambda op: _is_local(op.attributes["callee"])),
    "func.constant": Syntax(
        _parse_constant,
        _print_constant,
        result_names=lambda op: [(op.results[0], "f")],
        fits=lambda op: _is_local(op.attributes["value"]),
    ),
    "func.return": terminator(attributes_first=True),
}
