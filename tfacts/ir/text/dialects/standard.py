"""The few ops of `arith` and `cf` that turn up in TensorFlow's modules."""

from __future__ import annotations

from tfacts.ir.attributes import as_integer, format_sizes, type_of
from tfacts.ir.core import Operation, Value
from tfacts.ir.text.parser import Parser
from tfacts.ir.text.printer import Printer, attribute_dictionary
from tfacts.ir.text.syntax import Syntax, ValueNames
from tfacts.ir.transfers import successor_operands


def _parse_constant(parser: Parser, op: Operation) -> None:
    attributes = parser.optional_dictionary()
    start, value = parser.position, parser.attribute()
    if (type := type_of(value)) is None:
        raise parser.error("a constant needs a value with a type", start)
    op.attributes = attributes | {"value": value}
    op.create_results([type])


def _print_constant(printer: Printer, op: Operation) -> str:
    return f"{attribute_dictionary(op, ['value'])} {op.attributes['value']}"


def _is_typed_alike(op: Operation) -> bool:
    return type_of(op.attributes["value"]) == op.results[0].type


def _name_constant(op: Operation) -> ValueNames:
    value, result = op.attributes["value"], op.results[0]
    if (number := as_integer(value)) is not None:
        return [(result, f"c{number}" if result.type == "index" else f"c{number}_{result.type}")]
    return [(result, value if value in ("true", "false") else "cst")]


def _parse_target(parser: Parser, op: Operation) -> list[Value]:
    op.successors = [*op.successors, parser.successor()]
    if not parser.accept("("):
        return []
    values = parser.typed_values(op)
    parser.expect(")")
    return values


def _parse_branch(parser: Parser, op: Operation) -> None:
    op.set_operands(_parse_target(parser, op))
    op.attributes = parser.optional_dictionary()


def _parse_conditional_branch(parser: Parser, op: Operation) -> None:
    groups = [parser.resolve([parser.reference()], ["i1"], op)]
    for _ in range(2):
        parser.expect(",")
        groups.append(_parse_target(parser, op))
    op.set_operands(value for group in groups for value in group)
    op.attributes = parser.optional_dictionary() | {"operandSegmentSizes": format_sizes(map(len, groups))}


def _print_branch(printer: Printer, op: Operation) -> str:
    parts = [printer.value(op.operands[0])] if op.name == "cf.cond_br" else []
    for block, indices in successor_operands(op):
        values = [op.operands[index] for index in indices]
        parts.append(printer.label(block) + (f"({printer.typed_values(values)})" if values else ""))
    return f" {', '.join(parts)}{attribute_dictionary(op, ['operandSegmentSizes'])}"


OPS = {
    "arith.constant": Syntax(_parse_constant, _print_constant, result_names=_name_constant, fits=_is_typed_alike),
    "cf.br": Syntax(_parse_branch, _print_branch),
    "cf.cond_br": Syntax(_parse_conditional_branch, _print_branch, fits=lambda op: op.operands[0].type == "i1"),
}
