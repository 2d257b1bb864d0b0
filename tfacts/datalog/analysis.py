"""A module's relations, derived on demand."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from tfacts import facts
from tfacts.datalog.engine import Database, Program, Row
from tfacts.datalog.program_cache import cached_program
from tfacts.diagnostics import Source
from tfacts.files import read_source
from tfacts.ir.core import Module


def rule_sources() -> list[Source]:
    """The schema and all the rules."""
    return [read_source(path) for path in (facts.SCHEMA, *sorted(Path(__file__).with_name("rules").glob("*.dl")))]


@cache
def built_in_program() -> Program:
    return cached_program(rule_sources())


class Analysis:
    """Facts are exported when a rule first needs them, so ask for every decision before making the first edit."""

    def __init__(self, module: Module, options: Mapping[str, str]) -> None:
        self.module = module
        self.options = options
        self.program = built_in_program()
        self._numbering = facts.Numbering(module)
        self._database = Database(self.program, lambda name: facts.export(name, self._numbering, options))

    def again(self) -> Analysis:
        """An analysis of the module as it is after some edits."""
        return Analysis(self.module, self.options)

    def numbered(self, relation: str) -> Collection[Row]:
        """The rows as the engine has them."""
        return self._database[relation]

    def __getitem__(self, relation: str) -> list[tuple[Any, ...]]:
        """The rows with ops, values and blocks in place of their numbers, sorted by the order of the text."""
        rows = sorted(self.numbered(relation))
        tables = [self._entities.get(column.type) for column in self.program.declarations[relation].columns]
        return [
            tuple(cell if table is None else table[cell] for cell, table in zip(row, tables, strict=True))
            for row in rows
        ]

    def members(self, relation: str) -> list[Any]:
        """The rows of a relation that has one column."""
        return [member for (member,) in self[relation]]

    def grouped(self, relation: str) -> dict[Any, list[tuple[Any, ...]]]:
        """The rest of each row, by its first column."""
        groups: dict[Any, list[tuple[Any, ...]]] = {}
        for row in self[relation]:
            groups.setdefault(row[0], []).append(row[1:])
        return groups

    @cached_property
    def _entities(self) -> dict[str, Sequence[object]]:
        numbering = self._numbering
        return {"Op": list(numbering.ops), "Value": list(numbering.values), "Block": list(numbering.blocks)}
