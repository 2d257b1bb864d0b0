"""A relation as a table or as JSON, with names and places instead of numbers."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_string, format_symbol
from tfacts.ir.core import Block, Module, Operation, Value
from tfacts.ir.entry_points import ENTRY_POINT, EntryPoint
from tfacts.ir.functions import symbol_name
from tfacts.ir.labels import node_label
from tfacts.ir.structure import without_controls


class Entity(NamedTuple):
    """An op, value or block of a model."""

    id: int  # its number in the facts
    name: str
    location: str  # file:line:col, or file:node@function

    def __str__(self) -> str:
        return f"{self.name} at {self.location}"


Cell: TypeAlias = int | str | Entity


class Table(NamedTuple):
    """The rows of a relation."""

    columns: tuple[str, ...]
    rows: list[tuple[Cell, ...]]


def tabulate(analysis: Analysis, relation: str) -> Table:
    entities: dict[object, Entity] = {}

    def cell(number: Any, content: Any) -> Cell:
        if isinstance(content, int | str):
            return content
        if content not in entities:
            entities[content] = Entity(number, *_describe(content, analysis.module))
        return entities[content]

    pairs = zip(sorted(analysis.database[relation]), analysis.decoded(relation), strict=True)
    columns = tuple(column.name for column in analysis.ruleset.declarations[relation].columns)
    return Table(columns, [tuple(map(cell, numbers, row)) for numbers, row in pairs])


def _describe(entity: Operation | Value | Block, module: Module) -> tuple[str, str]:
    if isinstance(entity, Operation):
        return _op_name(entity, module), str(entity.location)
    assert entity.owner is not None
    name, location = _describe(entity.owner, module)
    if isinstance(entity.owner, Block) and isinstance(entity, Value):
        return f"argument {without_controls(entity.owner.arguments).index(entity)} of {name}", location
    if isinstance(entity, Value):
        return (f"result {entity.index} of {name}" if entity.index else name), location
    assert isinstance(entity.owner, Operation)
    blocks = [block for region in entity.owner.regions for block in region]
    return (f"block {blocks.index(entity)} of {name}" if len(blocks) > 1 else name), location


def _op_name(op: Operation, module: Module) -> str:
    if op.name == ENTRY_POINT:
        return f"{EntryPoint.of(op).role} {EntryPoint.of(op).name}"
    if "sym_name" in op.attributes:
        return format_symbol(symbol_name(op))
    label = node_label(op, module) or as_string(op.attributes.get("shared_name"))
    return f'{op.name} "{label}"' if label else op.name


def format_table(table: Table) -> str:
    lines: list[Sequence[str]] = [table.columns, *([_printable(str(cell)) for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def _printable(text: str) -> str:
    """A name must not break its row, or send the terminal a command."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def format_json(table: Table) -> str:
    def record(row: tuple[Cell, ...]) -> str:
        cells = (cell._asdict() if isinstance(cell, Entity) else cell for cell in row)
        return json.dumps(dict(zip(table.columns, cells, strict=True)))

    return "[\n" + ",\n".join(f"  {record(row)}" for row in table.rows) + "\n]\n" if table.rows else "[]\n"
