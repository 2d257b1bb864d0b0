"""A module's relations, derived on demand."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any, TypeVar

from tfacts import facts
from tfacts.datalog.engine import Database, Row
from tfacts.datalog.ruleset import Ruleset, built_in_program
from tfacts.ir.core import Module
from tfacts.support.diagnostics import InputError

if TYPE_CHECKING:
    from tfacts.datalog.souffle import SouffleDatabase

T = TypeVar("T")


class Analysis:
    """Facts are exported when a rule first needs them, so ask for every decision before making the first edit."""

    def __init__(self, module: Module, options: Mapping[str, str], ruleset: Ruleset, *, proofs: bool = False) -> None:
        self.module = module
        self.options = options
        self.ruleset = ruleset
        self._numbering = facts.Numbering(module)
        # A bound method would form a reference cycle, and keep the relations alive while the collector is off.
        load = partial(_load, self._numbering, options, ruleset)
        self.database: Database | SouffleDatabase
        if ruleset.engine == "souffle":
            from tfacts.datalog import souffle

            self.database = souffle.SouffleDatabase(ruleset, load)
        else:
            self.database = Database(ruleset.program, load, proofs=proofs, selectors=facts.selectors(self._numbering))

    def again(self) -> Analysis:
        """An analysis of the module as it is after some edits."""
        return Analysis(self.module, self.options, self.ruleset)

    def release(self) -> None:
        """Free the relations before editing the module. After this, only `again` works."""
        del self.database, self._numbering
        vars(self).pop("entities", None)

    def numbered(self, relation: str) -> Collection[Row]:
        """The rows of a built-in relation, as the engine has them."""
        return self.database[self.ruleset.built_in(relation)]

    def __getitem__(self, relation: str) -> list[tuple[Any, ...]]:
        """The rows with ops, values and blocks in place of their numbers, sorted by the order of the text."""
        return self.decoded(self.ruleset.built_in(relation))

    def decoded(self, relation: str) -> list[tuple[Any, ...]]:
        """Like `analysis[relation]`, except that a user's relation hides a built-in one of the same name."""
        rows = sorted(self.database[relation])
        types = [column.type for column in self.ruleset.declarations[relation].columns]
        if not rows or not types:
            return rows
        columns = (map(itemgetter(position), rows) for position in range(len(types)))
        tables = (self.entities.get(type) for type in types)
        decoded = (
            cells if of is None else map(of.__getitem__, cells) for cells, of in zip(columns, tables, strict=True)
        )
        try:
            return list(zip(*decoded, strict=True))
        except IndexError:
            message = f"a row of '{relation}' has a number that is no op, value or block of this model"
            raise InputError(self.ruleset.declarations[relation].at, message) from None

    def members(self, relation: str) -> list[Any]:
        """The rows of a relation that has one column."""
        return [member for (member,) in self[relation]]

    def grouped(self, relation: str) -> dict[Any, list[tuple[Any, ...]]]:
        """The rest of each row, by its first column."""
        groups: dict[Any, list[tuple[Any, ...]]] = {}
        for row in self[relation]:
            groups.setdefault(row[0], []).append(row[1:])
        return groups

    def computed(self, source: Callable[[facts.Numbering], T]) -> T:
        """What some facts were tabulated from, for an edit that needs more of it than a row can hold."""
        return source(self._numbering)

    @cached_property
    def entities(self) -> dict[str, Sequence[object]]:
        """What the numbers of each type stand for."""
        numbering = self._numbering
        return {"Op": numbering.op_list, "Value": list(numbering.values), "Block": list(numbering.blocks)}


def _load(numbering: facts.Numbering, options: Mapping[str, str], ruleset: Ruleset, relation: str) -> Iterable[Row]:
    if relation not in built_in_program().inputs:
        place = ruleset.declarations[relation].at
        raise InputError(place, f"'{relation}' is an .input, but only the model is read; write its rows in the file")
    return facts.export(relation, numbering, options)
