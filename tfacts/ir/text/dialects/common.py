"""Pieces of syntax that several dialects share."""

from __future__ import annotations

from tfacts.ir.core import NO_ATTRIBUTES, Block, Operation, build
from tfacts.ir.structure import is_terminator
from tfacts.ir.text.parser import Parser
from tfacts.ir.text.printer import Printer, attribute_dictionary
from tfacts.ir.text.syntax import Syntax


def _parse_terminator(parser: Parser, op: Operation) -> None:
    attributes = parser.optional_dictionary()
    op.set_operands(parser.typed_values(op))
    op.attributes = attributes | parser.optional_dictionary() or NO_ATTRIBUTES


def terminator(attributes_first: bool) -> Syntax:
    """The form `return %a, %b : type, type`."""

    def print_terminator(printer: Printer, op: Operation) -> str:
        values = f" {printer.typed_values(op.operands)}" if op.operands else ""
        return attribute_dictionary(op) + values if attributes_first else values + attribute_dictionary(op)

    return Syntax(_parse_terminator, print_terminator)


def ensure_terminator(block: Block, name: str, owner: Operation) -> Operation:
    """Some custom forms may leave out a terminator that has no operands."""
    if block.last is None or not is_terminator(block.last):
        block.append(build(name, owner.location))
    assert block.last
    return block.last
