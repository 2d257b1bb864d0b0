"""The parser's shortcut for nodes of `tfg`, as `plain_lines` is for generic ops."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence

from tfacts.ir.attributes import PLAIN_STRING
from tfacts.ir.core import Attributes, Block, Location, Operation, Value
from tfacts.ir.text.dialects import syntax_of
from tfacts.ir.text.parser import Parser
from tfacts.ir.text.plain_lines import RESULT_NAMES
from tfacts.ir.text.scanner import LONGEST_LINE, SPACE
from tfacts.ir.text.scopes import USE, ValueScope
from tfacts.ir.text.syntax import Syntax
from tfacts.ir.types import TFG_CONTROL

_USES = f"{USE}(?:, {USE})*+"
_LINE = re.compile(
    rf"{RESULT_NAMES} = (?P<kind>[A-Za-z_][A-Za-z0-9_]*+)(?:\((?P<data>{_USES})\))? (?:\[(?P<controls>{_USES})] )?"
    rf"(?:device\(({PLAIN_STRING})\) )?(?:name\(({PLAIN_STRING})\) )?"
    rf"(?P<ending>[{{:][^\n]{{0,{LONGEST_LINE}}}+)\n{SPACE}(?!loc|[:,])"
)


def parse_node_ending(parser: Parser) -> tuple[Attributes, Sequence[str], Sequence[str]]:
    """The attributes, the types of the data inputs, and those of all results."""
    attributes = parser.optional_dictionary()
    inputs: Sequence[str] = []
    results: Sequence[str] = []
    if parser.accept(":"):
        inputs, results = parser.function_type() if parser.at("(") else (parser.types(), [])
    return attributes, inputs, [*results, TFG_CONTROL]


def read_node_lines(node: Syntax, parser: Parser, block: Block, scope: ValueScope) -> bool:
    """Add the ops of all plain lines at the cursor that have the form `node`, and say whether there were any."""
    start = position = parser.position
    while line := _LINE.match(parser.text, position, parser.end):
        first, count, second, kind, data, controls, device, name, ending = line.groups()
        kind = sys.intern(f"tfg.{kind}")
        if syntax_of(kind) is not node:
            break
        parser.position = line.start("ending")
        guess, has_location, _ = ending.partition(" loc(")
        attributes, inputs, results = parser.remembered(guess, parse_node_ending)
        annotation = parser.optional_location() if has_location else None
        size, uses = int(count) if count else 1, data.split(", ") if data else ()
        if parser.token_end != line.end("ending") or len(uses) != len(inputs) or size + bool(second) != len(results):
            break
        op = Operation(kind, Location(parser.source, line.start("kind"), annotation))
        op.attributes = attributes = {**attributes}
        if device:
            attributes["_mlir_device"] = sys.intern(device)
        if name:
            attributes["_mlir_name"] = name
        operands = _values(scope, uses, inputs, line.start("data"))
        if controls:
            uses = controls.split(", ")
            operands += _values(scope, uses, [TFG_CONTROL] * len(uses), line.start("controls"))
        op.set_operands(operands)
        op.create_results(results)
        scope.define(first, op.results[:size], position)
        if second:
            scope.define(second, op.results[size:], line.start("second"))
        block.append(op)
        position = line.end()
    parser.position = parser.token_end = position
    return position != start


def _values(scope: ValueScope, names: Sequence[str], types: Sequence[str], offset: int) -> list[Value]:
    values: list[Value] = []
    for name in names:
        values.append(scope.use(name, offset, types[len(values)]))
        offset += len(name) + len(", ")
    return values
