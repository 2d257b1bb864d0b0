"""The branches and loops of `tfg` that hold regions, and their terminators."""

from __future__ import annotations

from collections.abc import Sequence

from tfacts.ir.attributes import format_sizes
from tfacts.ir.core import Operation, types_of
from tfacts.ir.structure import data_operands, data_results
from tfacts.ir.text.dialects.tfg import (
    format_controls,
    format_data,
    format_types,
    name_results,
    parse_references,
    set_inputs,
)
from tfacts.ir.text.parser import Parser
from tfacts.ir.text.printer import Printer, attribute_dictionary
from tfacts.ir.text.scopes import Reference
from tfacts.ir.text.syntax import Syntax
from tfacts.ir.types import TFG_CONTROL, FunctionType

_LOOP_BOUNDS = ("from", "to", "by")


def _attributes(op: Operation) -> str:
    return attribute_dictionary(op, ["operandSegmentSizes"])


def _set_segments(op: Operation, *sizes: int) -> None:
    """Record the sizes of the operand groups, which the generic form needs."""
    op.set_attributes({"operandSegmentSizes": format_sizes(sizes)})


def _parse_ending(parser: Parser, op: Operation, data: Sequence[Reference], controls: Sequence[Reference]) -> None:
    """`attributes : (inputs) -> results`, of which each part may be missing."""
    op.attributes = parser.optional_dictionary()
    inputs = parser.enclosed("()", parser.type) if parser.accept(":") else []
    results = parser.result_types() if parser.accept("->") else []
    set_inputs(parser, op, data, inputs, controls)
    op.create_results([*results, TFG_CONTROL])


def _format_ending(op: Operation) -> str:
    return f"{_attributes(op)} : {FunctionType(types_of(data_operands(op)), types_of(data_results(op)))}"


def _has_one_input(op: Operation) -> bool:
    return len(data_operands(op)) == 1


def _parse_if(parser: Parser, op: Operation) -> None:
    condition, controls = parser.reference(), parse_references(parser, "[]")
    for keyword in ("then", "else"):
        parser.expect_keyword(keyword)
        parser.region(op)
    _parse_ending(parser, op, [condition], controls)


def _print_if(printer: Printer, op: Operation) -> str:
    then, otherwise = printer.regions(op)
    header = f" {printer.value(op.operands[0])}{format_controls(printer, op)}"
    return f"{header} then {then} else {otherwise}{_format_ending(op)}"


def _parse_case(parser: Parser, op: Operation) -> None:
    index, controls = parser.reference(), parse_references(parser, "[]")
    parser.separated(lambda: parser.region(op))
    _parse_ending(parser, op, [index], controls)


def _print_case(printer: Printer, op: Operation) -> str:
    branches = ", ".join(printer.regions(op))
    return f" {printer.value(op.operands[0])}{format_controls(printer, op)} {branches}{_format_ending(op)}"


def _parse_while(parser: Parser, op: Operation) -> None:
    initial, controls = parse_references(parser, "()"), parse_references(parser, "[]")
    parser.region(op)
    parser.expect_keyword("do")
    parser.region(op)
    _parse_ending(parser, op, initial, controls)
    _set_segments(op, len(initial), len(controls))


def _print_while(printer: Printer, op: Operation) -> str:
    condition, body = printer.regions(op)
    header = format_data(printer, data_operands(op)) + format_controls(printer, op)
    return f"{header} {condition} do {body}{_format_ending(op) if data_operands(op) else _attributes(op)}"


def _parse_for(parser: Parser, op: Operation) -> None:
    initial, controls = parse_references(parser, "()"), parse_references(parser, "[]")
    bounds = []
    for keyword in _LOOP_BOUNDS:
        parser.expect_keyword(keyword)
        bounds.append(parser.reference())
    parser.region(op)
    _parse_ending(parser, op, bounds + initial, controls)
    _set_segments(op, 1, 1, 1, len(initial), len(controls))


def _print_for(printer: Printer, op: Operation) -> str:
    bounds = "".join(f" {word} {printer.value(value)}" for word, value in zip(_LOOP_BOUNDS, op.operands, strict=False))
    header = format_data(printer, data_operands(op)[len(_LOOP_BOUNDS) :]) + format_controls(printer, op)
    return f"{header}{bounds} {printer.region(op, op.regions[0])}{_format_ending(op).removesuffix(' -> ()')}"


def _parse_yield(parser: Parser, op: Operation, leading: Sequence[Reference] = (), types: Sequence[str] = ()) -> None:
    data, controls = parse_references(parser, "()"), parse_references(parser, "[]")
    op.attributes = parser.optional_dictionary()
    set_inputs(parser, op, [*leading, *data], [*types, *(parser.types() if parser.accept(":") else [])], controls)
    _set_segments(op, *[1] * len(leading), len(data), len(controls))


def _print_yield(printer: Printer, op: Operation, leading: int = 0) -> str:
    data = data_operands(op)[leading:]
    values = f"{' ' if leading and data else ''}{format_data(printer, data)}"
    return values + format_controls(printer, op) + _attributes(op) + format_types(data)


def _parse_condition(parser: Parser, op: Operation) -> None:
    condition = parser.reference()
    parser.expect(":")
    _parse_yield(parser, op, [condition], [parser.type()])


def _print_condition(printer: Printer, op: Operation) -> str:
    return f" {printer.typed_values(op.operands[:1])}{_print_yield(printer, op, leading=1)}"


OPS = {
    "tfg.yield": Syntax(_parse_yield, _print_yield),
    "tfg.condition": Syntax(_parse_condition, _print_condition),
    "tfg.ForRegion": Syntax(_parse_for, _print_for, "tfg", name_results),
    **{
        f"tfg.{prefix}{kind}Region": Syntax(parse, print, "tfg", name_results, fits=fits)
        for prefix in ("", "Stateless", "Stateful")
        for kind, parse, print, fits in (
            ("If", _parse_if, _print_if, _has_one_input),
            ("Case", _parse_case, _print_case, _has_one_input),
            ("While", _parse_while, _print_while, None),
        )
    },
}
