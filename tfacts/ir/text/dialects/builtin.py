"""The `builtin` dialect."""

from __future__ import annotations

from tfacts.ir.attributes import as_string, format_symbol, quote
from tfacts.ir.core import Operation, types_of
from tfacts.ir.text.parser import Parser
from tfacts.ir.text.printer import Printer, attribute_dictionary
from tfacts.ir.text.syntax import Syntax


def _parse_module(parser: Parser, op: Operation) -> None:
    name = {"sym_name": quote(parser.symbol())} if parser.at("@") else {}
    op.attributes = (parser.dictionary() if parser.keyword("attributes") else {}) | name
    parser.region(op, needs_block=True)


def _print_module(printer: Printer, op: Operation) -> str:
    name = as_string(op.attributes.get("sym_name"))
    attributes = attribute_dictionary(op, ["sym_name"], "attributes ")
    body = printer.region(op, op.regions[0], entry_header=False)
    return f"{'' if name is None else f' {format_symbol(name)}'}{attributes} {body}"


def _parse_cast(parser: Parser, op: Operation) -> None:
    op.set_operands(parser.typed_values(op))
    parser.expect_keyword("to")
    op.create_results(parser.types())
    op.attributes = parser.optional_dictionary()


def _print_cast(printer: Printer, op: Operation) -> str:
    inputs = f" {printer.typed_values(op.operands)}" if op.operands else ""
    return f"{inputs} to {', '.join(types_of(op.results))}{attribute_dictionary(op)}"


OPS = {
    "builtin.module": Syntax(_parse_module, _print_module, default_dialect="builtin"),
    "builtin.unrealized_conversion_cast": Syntax(_parse_cast, _print_cast, fits=lambda op: bool(op.results)),
}
