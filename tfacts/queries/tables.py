"""The rows of a relation or goal, with names and places instead of numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from tfacts.datalog.analysis import Analysis
from tfacts.queries.entities import Entity, name_and_place
from tfacts.queries.goals import Goal
from tfacts.queries.labels import labels
from tfacts.queries.schema import PLAIN_KINDS
from tfacts.support.diagnostics import InputError
from tfacts.support.display import Displayable

if TYPE_CHECKING:
    import pandas

_SURROGATE = re.compile(r"[\ud800-\udfff]")


Cell: TypeAlias = int | float | str | Entity


@dataclass(frozen=True, repr=False)
class Table(Displayable):
    """The rows of a relation or goal. One without columns has the single row `()` if it holds."""

    columns: tuple[str, ...]
    rows: list[tuple[Cell, ...]]
    types: tuple[type[Cell], ...]
    # For each column of resources, the label of each resource that has one other than its name.
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict, compare=False)

    def __len__(self) -> int:
        return len(self.rows)

    def labelled_rows(self) -> list[tuple[Cell, ...]]:
        """For a person: a resource is followed by its label, unless the row has that already."""

        def labelled(column: str, cell: Cell, row: tuple[Cell, ...]) -> Cell:
            label = self.labels.get(column, {}).get(cell) if isinstance(cell, str) else None
            return cell if label is None or label in row else f"{cell} ({label})"

        if not any(self.labels.values()):
            return self.rows
        return [tuple(labelled(*each, row) for each in zip(self.columns, row, strict=True)) for row in self.rows]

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
    by_column = {column: labels(analysis) for column in goal.resource_columns if rows}
    return Table(tuple(column.name for column in goal.columns), rows, types, by_column)


def flatten(table: Table) -> Iterator[FlatColumn]:
    """Columns of only numbers and valid Unicode. The added names have a dot, so they clash with no variable."""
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
