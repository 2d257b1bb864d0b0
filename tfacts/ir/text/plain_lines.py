"""The parser's shortcut for the lines that make up most of a model: one generic op, alone or wrapped in an island.

It takes only what is spaced as the printer does it, and leaves all else, and every mistake, to the parser.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from tfacts.ir.core import Attributes, Block, Location, Operation, Value
from tfacts.ir.structure import fill_island
from tfacts.ir.text.scanner import LONGEST_LINE, SPACE
from tfacts.ir.text.scopes import VALUE_NAME, ValueScope
from tfacts.ir.types import EXECUTOR_CONTROL

if TYPE_CHECKING:
    from tfacts.ir.text.parser import Parser

RESULT_NAMES = rf"(%{VALUE_NAME})(?::([1-9][0-9]{{0,8}}))?(?:, (?P<second>%{VALUE_NAME}))?"
_LINE = re.compile(
    rf"(?:{RESULT_NAMES} = )?"
    r"(tf_executor\.island(?:\(([^()\n]++)\))? wraps )?"
    rf'"(?P<name>[A-Za-z0-9_.]++)"\(([^()\n]*+)\)(?P<rest>[^\n]{{0,{LONGEST_LINE}}}+)\n{SPACE}(?!loc|\{{)'
)


class Tail(NamedTuple):
    """All of a generic op but its values, successors and regions. Ops that are written alike share one."""

    name: str
    attributes: Attributes
    written_properties: frozenset[str]
    inputs: Sequence[str]
    results: Sequence[str]


def read_plain_lines(parser: Parser, block: Block, scope: ValueScope, tails: dict[tuple[str, str], Tail]) -> bool:
    """Add the ops of all such lines at the cursor to the block, and say whether there were any."""
    text, end, source, values = parser.text, parser.end, parser.source, scope.values
    start = position = parser.position
    while line := _LINE.match(text, position, end):
        first, count, second, island, control_names, name, operand_names, rest = line.groups()
        operands, types = [], []
        try:
            for operand_name in operand_names.split(", ") if operand_names else ():
                operands.append(value := values[operand_name])
                types.append(value.type)
            controls = _controls(control_names, values) if control_names else ()
        except KeyError:
            break
        tail, annotation = tails.get((name, rest)), None
        if tail is None:
            tail, annotation = _read_rest(parser, line, tails)
        if tail is None or controls is None or types != tail.inputs:
            break
        size = int(count) if count else 1 if first else 0
        if first and size + bool(second) != len(tail.results) + bool(island):
            break
        op = Operation(tail.name, Location(source, line.start("name") - 1, annotation), tail.attributes)
        op.written_properties = tail.written_properties
        op.set_operands(operands)
        op.create_results(tail.results)
        if island:
            inner, op = op, Operation("tf_executor.island", op.location)
            fill_island(op, inner)
            op.set_operands(controls)
            op.create_results([*tail.results, EXECUTOR_CONTROL])
        if size == 1 and first not in values and not scope.placeholders:
            values[first] = op.results[0]
        elif first:
            scope.define(first, op.results[:size], position)
        if second:
            scope.define(second, op.results[size:], line.start("second"))
        block.append(op)
        position = line.end()
    parser.position = parser.token_end = position
    return position != start


def _controls(names: str, values: dict[str, Value]) -> list[Value] | None:
    controls = [values[name] for name in names.split(", ")]
    return controls if all(value.type == EXECUTOR_CONTROL for value in controls) else None


def _read_rest(
    parser: Parser, line: re.Match[str], tails: dict[tuple[str, str], Tail]
) -> tuple[Tail | None, str | None]:
    """The tail, and what its `loc(...)` says. No tail if the line holds more or less than those."""
    start, end = line.span("rest")
    text, has_location, _ = line["rest"].partition(" loc(")
    tail = tails.get((line["name"], text)) if has_location else None
    if tail is None:
        parser.move_to(start)
        tail = parser.plain_tail(line["name"], text)
        if tail is None or parser.token_end != start + len(text):
            return None, None
        tails[line["name"], text] = tail
    if not has_location:
        return tail, None
    parser.move_to(start + len(text))
    annotation = parser.optional_location()
    return (tail, annotation) if parser.token_end == end else (None, None)
