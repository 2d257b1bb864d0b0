"""Puts a row, or the lack of one, into a sentence."""

from __future__ import annotations

from collections.abc import Iterator
from string import Formatter
from typing import Any, NamedTuple

from tfacts.datalog.engine.proofs import Goal, Prover
from tfacts.datalog.engine.syntax import Column
from tfacts.queries.explanations.names import ENTRY_COLUMNS
from tfacts.queries.explanations.narrator import Narrator

_NAMED_TYPES = ("Op", "Value", "Block", "Resource")
_NOUNS = {"entry": "entry point", "merger": "signature", "function": "function", "callee": "function"}


class Sentence(NamedTuple):
    text: str
    entity: Any = None  # The op or value that it is about.
    names_entry: bool = False  # Whether it says which entry point comes to that.


class _Field(NamedTuple):
    column: Column
    cell: Any  # None is any value.


class Phrases:
    def __init__(self, prover: Prover, narrator: Narrator) -> None:
        self._prover = prover
        self._narrator = narrator
        self._names = narrator.names

    def of_row(self, fact: Goal) -> Sentence | None:
        """None if no phrase fits."""
        sentences = (self._filled(phrase, fact) for phrase in self._narrator.template(fact).holds)
        return next(filter(None, sentences), None)

    def of_absence(self, goal: Goal) -> Sentence | None:
        given = {field.column.name for field in self._fields(goal) if field.cell is not None}
        fitting = (phrase for phrase in self._narrator.template(goal).absent if _columns(phrase) == given)
        return next(filter(None, (self._filled(phrase, goal) for phrase in fitting)), None)

    def denial(self, goal: Goal) -> Sentence | None:
        """As `of_absence`, or made of a phrase for a row. That must name each given column, or it denies too much."""
        if sentence := self.of_absence(goal):
            return sentence
        given = {field.column.name for field in self._fields(goal) if field.cell is not None}
        for phrase in self._narrator.template(goal).holds if given else ():
            columns = _columns(phrase)
            if given <= columns and "." not in "".join(columns) and (sentence := self._filled(phrase, goal)):
                return sentence._replace(text=f"nothing shows that {sentence.text}", names_entry=False)
        return None

    def always(self, goal: Goal, holds: bool) -> Sentence:
        """Without a phrase the row is written as in a rule, with the first sentence of its `///` comment."""
        if sentence := self.of_row(goal) if holds else self.denial(goal):
            return sentence
        fields = self._fields(goal)
        cells = ", ".join("_" if each.cell is None else self._words(each, quoted=True) for each in fields)
        meaning = self._narrator.declarations[goal.relation].doc.partition(". ")[0].removesuffix(".")
        verdict = "does not hold" if not holds else f"holds: {meaning}" if meaning else "holds"
        return Sentence(f"{goal.relation}({cells}) {verdict}", _main_entity(self._entities(fields)))

    def proof_rows(self, fact: Goal) -> Iterator[Goal]:
        """The rows of the proof, the nearest first. The proof of a minor row is about something else."""
        rows, seen = [fact], {fact}
        for row in rows:
            if row is fact or not self._narrator.template(row).minor:
                premises = [each for each in self._prover.premises(row) if each not in seen]
                seen.update(premises)
                rows += premises
                yield from premises

    def _filled(self, phrase: str, goal: Goal) -> Sentence | None:
        parts, shown = [], []
        for literal, name, _, conversion in Formatter().parse(phrase):
            parts.append(literal)
            if name is None:
                continue
            path, is_guard, wanted = name.partition("=")
            if (field := self._field(goal, path)) is None:
                return None
            if is_guard:
                other = self._field(goal, wanted[1:]) if wanted.startswith("$") else None
                if field.cell is None or str(field.cell) != (str(other.cell) if other else wanted):
                    return None
            elif field.cell == "" or (field.cell is None and field.column.type not in _NAMED_TYPES):
                return None
            else:
                parts.append(self._names.dtype(field.cell) if conversion == "d" else self._words(field, not conversion))
                shown.append(field)
        entity = _main_entity(self._entities(shown) or self._entities(self._fields(goal)))
        return Sentence("".join(parts), entity, any(field.column.name in ENTRY_COLUMNS for field in shown))

    def _field(self, goal: Goal, path: str) -> _Field | None:
        *relations, column = path.split(".")
        for relation in relations:
            rows = (row for row in self.proof_rows(goal) if self._narrator.built_in_name(row.relation) == relation)
            if (nearest := next(rows, None)) is None:
                return None
            goal = nearest
        return next(field for field in self._fields(goal) if field.column.name == column)

    def _fields(self, goal: Goal) -> list[_Field]:
        return list(map(_Field, self._narrator.declarations[goal.relation].columns, goal.cells))

    def _words(self, field: _Field, quoted: bool) -> str:
        name, type = field.column
        if field.cell is None:
            return f"some {_NOUNS.get(name, type.lower())}"
        return self._names.words(name, type, field.cell, quoted)

    def _entities(self, fields: list[_Field]) -> dict[str, Any]:
        """By column. An entry point counts only if there is nothing else."""
        entities: dict[str, Any] = {}
        for column, cell in fields:
            if (entity := self._names.entity(column.type, cell)) is not None:
                entities.setdefault(column.name, entity)
        return {name: each for name, each in entities.items() if name not in ENTRY_COLUMNS} or entities


def _main_entity(entities: dict[str, Any]) -> Any:
    return next((entities[name] for name in ("op", "to", *entities) if name in entities), None)


def _columns(phrase: str) -> set[str]:
    return {name.partition("=")[0] for _, name, _, _ in Formatter().parse(phrase) if name}
