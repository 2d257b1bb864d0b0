"""Writes rows and literals as a rule would, with names in place of numbers."""

from __future__ import annotations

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
from tfacts.datalog.ruleset import RULES_FOLDER
from tfacts.ir.core import Operation
from tfacts.queries.entities import Entity, name_and_place
from tfacts.queries.explanations.names import Names
from tfacts.queries.explanations.templates import TEMPLATES, Template
from tfacts.queries.tables import Cell


class Narrator:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.declarations = analysis.ruleset.declarations
        self.names = Names(analysis)
        self._unhidden = {new: old for old, new in analysis.ruleset.hidden.items()}

    def built_in_name(self, relation: str) -> str:
        """The relation's built-in name. It is empty for a user's relation, even one that has a built-in's name."""
        return "" if relation in self.analysis.ruleset.user_declarations else self._unhidden.get(relation, relation)

    def template(self, goal: Goal) -> Template:
        return TEMPLATES[self.built_in_name(goal.relation)]

    def is_users(self, rule: Rule | None) -> bool:
        return rule is not None and not PurePath(rule.head.at.source.name).is_relative_to(RULES_FOLDER)

    def entities(self, goal: Goal) -> dict[str, Any]:
        """The row's ops, values and blocks, by column. Each other cell is None."""
        columns = zip(self.declarations[goal.relation].columns, goal.cells, strict=True)
        return {column.name: self.names.entity(column.type, cell) for column, cell in columns}

    def entity(self, type: str, number: int) -> Entity:
        content: Any = self.analysis.entities[type][number]
        name, location = name_and_place(content, self.analysis.module)
        if isinstance(content, Operation) and content.name == "tf_executor.island":
            name = f"the island of {name_and_place(next(iter(content.regions[0][0])), self.analysis.module)[0]}"
        return Entity(number, name, location)

    def cells(self, goal: Goal) -> dict[str, Cell | None]:
        def cell(type: str, value: Any) -> Cell | None:
            return value if self.names.entity(type, value) is None else self.entity(type, value)

        columns = self.declarations[goal.relation].columns
        return {column.name: cell(column.type, value) for column, value in zip(columns, goal.cells, strict=True)}

    def atom(self, goal: Goal) -> str:
        return f"{goal.relation}({self.arguments(goal)})"

    def arguments(self, goal: Goal) -> str:
        cells = zip(self.declarations[goal.relation].columns, self.cells(goal).values(), strict=True)
        return ", ".join(
            _shown(self.names.label(cell) if column.type == "Resource" and isinstance(cell, str) else cell)
            for column, cell in cells
        )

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
        file = source.name if self.is_users(rule) else PurePath(source.name).name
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


def _shown(cell: Cell | None) -> str:
    if isinstance(cell, Entity):
        return cell.name
    if isinstance(cell, str):
        return '"' + cell.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return "_" if cell is None else str(cell)


def _term(term: Term, bindings: Bindings) -> str:
    if isinstance(term, Variable) and term.name in bindings:
        value = _shown(bindings[term.name])
        return f"{term.written_name} ({value})" if term.written_name else value
    if isinstance(term, Constant):
        return _shown(term.value)
    if isinstance(term, Cast):
        return _term(term.term, bindings)
    if isinstance(term, Functor):
        parts = [_term(argument, bindings) for argument in term.arguments]
        is_infix = len(term.name) == 1
        return f"({f' {term.name} '.join(parts)})" if is_infix else f"{term.name}({', '.join(parts)})"
    return "_"
