"""Puts rows and literals into words."""

from __future__ import annotations

import re
from pathlib import PurePath
from typing import Any

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.engine.proofs import Bindings, Goal, goal_of
from tfacts.datalog.engine.syntax import (
    Aggregation,
    Atom,
    Cast,
    Constant,
    Functor,
    Literal,
    Range,
    Rule,
    Term,
    Variable,
)
from tfacts.ir.core import Operation
from tfacts.queries.entities import Entity, name_and_place
from tfacts.queries.explanations.templates import TEMPLATES
from tfacts.queries.tables import Cell


class _Quoted(str):
    """A string from the model. It is formatted in quotes, unless a template says `!s`."""

    def __format__(self, _: str) -> str:
        return '"' + self.replace("\\", "\\\\").replace('"', '\\"') + '"'


class Narrator:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.declarations = analysis.ruleset.declarations
        self._unhidden = {new: old for old, new in analysis.ruleset.hidden.items()}

    def built_in_name(self, relation: str) -> str:
        """The relation's built-in name. It is empty for a user's relation, even one that has a built-in's name."""
        return "" if relation in self.analysis.ruleset.user_declarations else self._unhidden.get(relation, relation)

    def entity(self, type: str, number: int) -> Entity:
        content: Any = self.analysis.entities[type][number]
        name, location = name_and_place(content, self.analysis.module)
        if isinstance(content, Operation) and content.name == "tf_executor.island":
            name = f"the island of {name_and_place(next(iter(content.regions[0][0])), self.analysis.module)[0]}"
        return Entity(number, name, location)

    def cells(self, goal: Goal) -> dict[str, Cell | None]:
        def cell(type: str, value: Any) -> Cell | None:
            is_entity = isinstance(value, int) and value in range(len(self.analysis.entities.get(type, ())))
            return self.entity(type, value) if is_entity else value

        columns = self.declarations[goal.relation].columns
        return {column.name: cell(column.type, value) for column, value in zip(columns, goal.cells, strict=True)}

    def atom(self, goal: Goal) -> str:
        return f"{goal.relation}({self.arguments(goal)})"

    def arguments(self, goal: Goal) -> str:
        return ", ".join(format(_shown(cell)) for cell in self.cells(goal).values())

    def sentence(self, goal: Goal, holds: bool = True) -> str:
        template = TEMPLATES[self.built_in_name(goal.relation)]
        phrase = template.holds if holds else template.absent
        cells = self.cells(goal)
        known = {name for name, cell in cells.items() if cell is not None}
        # A negative template fits only if it names exactly the columns that the goal gives.
        if not phrase or not (holds or known == set(re.findall(r"{(\w+)", phrase))):
            return self.atom(goal) if holds else f"no {self.atom(goal)}"
        return phrase.format_map({name: _shown(cell) for name, cell in cells.items()})

    def place(self, goal: Goal) -> str:
        """The location of the row's `op`, or else of its first op or value, without the model's folder."""
        entities = {name: cell for name, cell in self.cells(goal).items() if isinstance(cell, Entity)}
        chosen = entities.get("op") or entities.get("to") or next(iter(entities.values()), None)
        file = self.analysis.module.root.location.source.name
        return chosen.location.replace(file, PurePath(file).name, 1) if chosen else ""

    def rule(self, rule: Rule | None) -> str:
        if rule is None:
            return ""
        source, offset = rule.head.at
        file = PurePath(source.name).name if self.built_in_name(rule.head.relation) else source.name
        return f"{file}:{source.line_and_column(offset)[0]}"

    def literal(self, literal: Literal, bindings: Bindings) -> str:
        """The literal as text, with the values of its variables."""
        if isinstance(literal, Atom):
            return "!" * literal.negated + self.atom(goal_of(literal, bindings))
        if isinstance(literal, Aggregation):
            atoms = ", ".join(self.literal(part, bindings) for part in literal.body if isinstance(part, Atom))
            return f"{_term(literal.result, bindings)} = {literal.operator} : {{ {atoms} }}"
        if isinstance(literal, Range):
            values = _term(Functor("range", literal.arguments, literal.at), bindings)
            return f"{_term(literal.result, bindings)} = {values}"
        left, right = _term(literal.left, bindings), _term(literal.right, bindings)
        is_infix = not literal.operator[-1].isalpha()
        return f"{left} {literal.operator} {right}" if is_infix else f"{literal.operator}({left}, {right})"


def _shown(cell: Cell | None) -> object:
    if isinstance(cell, Entity):
        return cell.name
    return "_" if cell is None else _Quoted(cell) if isinstance(cell, str) else cell


def _term(term: Term, bindings: Bindings) -> str:
    if isinstance(term, Variable) and term.name in bindings:
        value = format(_shown(bindings[term.name]))
        return f"{term.written_name} ({value})" if term.written_name else value
    if isinstance(term, Constant):
        return format(_shown(term.value))
    if isinstance(term, Cast):
        return _term(term.term, bindings)
    if isinstance(term, Functor):
        parts = [_term(argument, bindings) for argument in term.arguments]
        is_infix = len(term.name) == 1
        return f"({f' {term.name} '.join(parts)})" if is_infix else f"{term.name}({', '.join(parts)})"
    return "_"
