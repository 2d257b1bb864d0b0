"""The rows of a relation or goal, with names and places instead of numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_string, format_symbol
from tfacts.ir.core import Block, Module, Operation, Value
from tfacts.ir.entry_points import ENTRY_POINT, EntryPoint
from tfacts.ir.functions import symbol_name
from tfacts.ir.labels import node_label
from tfacts.ir.structure import without_controls
from tfacts.queries.goals import Goal
from tfacts.queries.vocabulary import PLAIN_KINDS
from tfacts.support.diagnostics import InputError

if TYPE_CHECKING:
    import pandas

_SURROGATE = re.compile(r"[\ud800-\udfff]")


class Entity(NamedTuple):
    """An op, value or block of a model."""

    id: int  # its number in the facts
    name: str
    location: str  # file:line:col, or file:node@function

    def __str__(self) -> str:
        return f"{self.name} at {self.location}"


Cell: TypeAlias = int | float | str | Entity


@dataclass(frozen=True)
class Table:
    """The rows of a relation or goal. One without columns has the single row `()` if it holds."""

    columns: tuple[str, ...]
    rows: list[tuple[Cell, ...]]
    types: tuple[type[Cell], ...]

    def __len__(self) -> int:
        return len(self.rows)

    def to_pandas(self) -> pandas.DataFrame:
        """A column `op` of ops, values or blocks becomes three: `op` with the name, `op.id` and `op.location`."""
        import pandas

        dtypes = {bool: "bool", int: "int64", float: "float64", str: "string"}
        return pandas.DataFrame({name: pandas.Series(cells, dtype=dtypes[of]) for name, of, cells in flatten(self)})


class FlatColumn(NamedTuple):
    name: str
    type: type
    cells: list[Any]


def tabulate(goal: Goal, analysis: Analysis) -> Table:
    @cache
    def entity(kind: str, number: int) -> Entity:
        known: Sequence[Any] = analysis.entities[kind]
        if not 0 <= number < len(known):
            raise InputError(goal.at, f"a row has the number {number}, which is no {kind.lower()} of this model")
        return Entity(number, *name_and_place(known[number], analysis.module))

    types = tuple(PLAIN_KINDS.get(column.type, Entity) for column in goal.columns)
    readers = [PLAIN_KINDS.get(column.type) or partial(entity, column.type) for column in goal.columns]
    rows = sorted(tuple(read(cell) for read, cell in zip(readers, row, strict=True)) for row in goal.rows(analysis))
    return Table(tuple(column.name for column in goal.columns), rows, types)


def flatten(table: Table) -> Iterator[FlatColumn]:
    """The columns for a format whose cells are only numbers and valid Unicode. No variable's name has a dot."""
    if not table.columns:
        yield FlatColumn("holds", bool, [bool(table.rows)])
    for index, (name, of) in enumerate(zip(table.columns, table.types, strict=True)):
        cells: list[Any] = [row[index] for row in table.rows]
        if of is Entity:
            yield FlatColumn(name, str, [_valid_unicode(cell.name) for cell in cells])
            yield FlatColumn(f"{name}.id", int, [cell.id for cell in cells])
            yield FlatColumn(f"{name}.location", str, [_valid_unicode(cell.location) for cell in cells])
        else:
            yield FlatColumn(name, of, list(map(_valid_unicode, cells)) if of is str else cells)


def _valid_unicode(text: str) -> str:
    """A byte that is not UTF-8 was read as a surrogate, and is shown as Python writes a byte."""
    return _SURROGATE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", text)


def name_and_place(entity: Operation | Value | Block, module: Module) -> tuple[str, str]:
    if isinstance(entity, Operation):
        return _op_name(entity, module), str(entity.location)
    assert entity.owner is not None
    name, location = name_and_place(entity.owner, module)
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
