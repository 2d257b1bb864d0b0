"""A question: the name of a relation, or the body of a rule.

A body becomes a small program of its own, whose inputs are relations of an analysis. So asking neither checks the
built-in rules again nor derives anything twice, and it does not matter which engine the analysis uses.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.engine import Database, Declaration, Program, Row
from tfacts.datalog.engine.functors import BITS, fits
from tfacts.datalog.engine.grounding import check_grounded
from tfacts.datalog.engine.lexer import Token, tokenize
from tfacts.datalog.engine.normalize import normalize
from tfacts.datalog.engine.parser import parse
from tfacts.datalog.engine.syntax import (
    Atom,
    Column,
    Comparison,
    Constant,
    Directive,
    Rule,
    Statement,
    Term,
    Unsupported,
    Variable,
    names,
    nested_literals,
    variables,
)
from tfacts.datalog.engine.types import Type, check_types
from tfacts.datalog.ruleset import Ruleset
from tfacts.queries.labels import resource_called
from tfacts.queries.schema import Schema, column_list
from tfacts.support.diagnostics import InputError, Place, Source
from tfacts.support.files import as_source

_GOAL = "<goal>"  # The name of the goal's text and of its relation. No rule file can declare it.


class Goal(NamedTuple):
    columns: tuple[Column, ...]  # Each column's type is a kind, as `Schema.kind` gives it.
    at: Place
    relation: str
    resource_columns: frozenset[str]
    statements: tuple[Statement, ...] = ()  # These derive the relation, unless the analysis has it already.
    resources: frozenset[Constant] = frozenset()  # Each stands where a resource is expected, and may be its label.

    def rows(self, analysis: Analysis) -> Collection[Row]:
        """Raises if a number is too large for a DataFrame or a Parquet file, so that all formats agree."""
        rows = self._all_rows(analysis)
        for position, column in enumerate(self.columns):
            if column.type == "number" and not all(fits(row[position]) for row in rows):
                raise InputError(self.at, f"a value of '{column.name}' does not fit in a {BITS}-bit number")
        return rows

    def _all_rows(self, analysis: Analysis) -> Collection[Row]:
        if not self.statements:
            return analysis.database[self.relation]
        named = {each: each._replace(value=resource_called(str(each.value), analysis)) for each in self.resources}
        program = Program([_replaced(each, named) if isinstance(each, Rule) else each for each in self.statements])

        def load(relation: str) -> Iterable[Row]:
            rows = analysis.database[relation]
            if analysis.ruleset.engine != "souffle":
                return rows
            # Soufflé writes a whole float as it does a number.
            readers = [str if base == "symbol" else int for base in program.column_bases(relation)]
            return (tuple(read(cell) for read, cell in zip(readers, row, strict=True)) for row in rows)

        return Database(program, load)[self.relation]


def read_goal(text: str, ruleset: Ruleset) -> Goal:
    schema = Schema(ruleset)
    try:
        *tokens, end = _tokens(as_source(_GOAL, text))
        if len(tokens) == 1 and tokens[0].kind == "name":
            return _whole_relation(schema.declaration(tokens[0].text, tokens[0].at), schema)
        return _body(_alternatives(tokens, end), schema)
    except Unsupported as error:
        place, _, message = error.diagnostics[0]
        raise InputError(place, f"{message}; put it in a file of rules, and use --engine souffle") from None


def _tokens(source: Source) -> list[Token]:
    """The goal's tokens, without the full stop that it may end with."""
    *tokens, end = tokenize([source], ())
    if tokens and tokens[-1].text == ".":
        end = end._replace(at=tokens.pop().at)
    if not tokens:
        raise InputError(end.at, "the goal is empty; name a relation, such as read_only")
    if stop := next((token for token in tokens if token.text == "."), None):
        raise InputError(stop.at, "a goal is the body of one rule; join its conditions with ','")
    return [*tokens, end]


def _whole_relation(declaration: Declaration, schema: Schema) -> Goal:
    columns = tuple(
        Column(name, schema.kind(schema.types.named(of, declaration.at))) for name, of in declaration.columns
    )
    resources = (name for name, of in declaration.columns if schema.is_resource(schema.types.named(of, declaration.at)))
    return Goal(columns, declaration.at, declaration.name, frozenset(resources))


def _alternatives(tokens: Sequence[Token], end: Token) -> list[Rule]:
    """A rule for each side of a disjunction, with a head that has no columns yet."""
    start = tokens[0].at
    head = [Token("name", _GOAL, start), *(Token("punctuation", text, start) for text in ("(", ")", ":-"))]
    try:
        statements = parse([*head, *tokens, Token("punctuation", ".", end.at), end])
    except Unsupported:
        raise
    except InputError as error:
        place, _, message = error.diagnostics[0]
        raise InputError(place, message.replace("'.'", "the end of the goal")) from None
    return [rule for rule in statements if isinstance(rule, Rule)]


def _body(rules: Sequence[Rule], schema: Schema) -> Goal:
    at, shown = rules[0].head.at, _shown_variables(rules)
    declarations = {_GOAL: Declaration(_GOAL, (), "", at)}
    inferred = [_infer(normalize(rule), declarations, schema) for rule in rules]
    columns = tuple(Column(each.name, _kind(each, inferred, schema)) for each in shown)
    bases = tuple(Column(each.name, inferred[0][each.name].base) for each in shown)
    declarations[_GOAL] = Declaration(_GOAL, bases, "", at)
    statements: tuple[Statement, ...] = (
        *schema.types.declared.values(),
        *declarations.values(),
        *(Directive("input", name, {}, at) for name in declarations if name != _GOAL),
        *(Rule(Atom(_GOAL, shown, False, at), rule.body) for rule in rules),
    )
    if warnings := Program(statements).warnings:
        raise InputError(warnings[0].place, warnings[0].message)
    resource_columns = (each.name for each in shown if all(schema.is_resource(types[each.name]) for types in inferred))
    resources = (each for rule, types in zip(rules, inferred, strict=True) for each in _resources(rule, types, schema))
    return Goal(columns, at, _GOAL, frozenset(resource_columns), statements, frozenset(resources))


def _resources(rule: Rule, types: Mapping[str, Type], schema: Schema) -> Iterator[Constant]:
    """The constants in a column of resources, and those that are compared with a resource."""
    for literal in nested_literals(normalize(rule).body):
        typed: list[tuple[Term, Type]] = []
        if isinstance(literal, Atom):
            columns = schema.declaration(literal.relation, literal.at).columns
            typed += zip(literal.arguments, (schema.types.named(of, literal.at) for _, of in columns), strict=True)
        elif isinstance(literal, Comparison) and literal.operator in ("=", "!="):
            sides = (literal.left, literal.right), (literal.right, literal.left)
            typed += ((term, types[other.name]) for term, other in sides if isinstance(other, Variable))
        yield from (term for term, of in typed if isinstance(term, Constant) and schema.is_resource(of))


def _replaced(syntax: Any, constants: Mapping[Constant, Constant]) -> Any:
    if isinstance(syntax, Constant):
        return constants.get(syntax, syntax)
    if not isinstance(syntax, tuple):
        return syntax
    parts = [_replaced(part, constants) for part in syntax]
    return tuple(parts) if type(syntax) is tuple else type(syntax)(*parts)


def _shown_variables(rules: Sequence[Rule]) -> tuple[Variable, ...]:
    """The variables that every alternative has outside its aggregates, except names that start with `_`."""
    shared = set.intersection(*(names(variables(rule.body)) for rule in rules))
    first = {each.name: each for each in variables(rules[0].body) if each.name in shared}
    return tuple(each for name, each in first.items() if not name.startswith("_"))


def _infer(rule: Rule, declarations: dict[str, Declaration], schema: Schema) -> dict[str, Type]:
    """The types of a normalised rule's variables. Adds the relations that it uses to `declarations`."""
    for atom in nested_literals(rule.body):
        if isinstance(atom, Atom):
            declared = declarations[atom.relation] = schema.declaration(atom.relation, atom.at)
            if len(atom.arguments) != len(declared.columns):
                signature = f"{declared.name}({column_list(declared)})"
                message = f"{signature} has {len(declared.columns)} column(s), not {len(atom.arguments)}"
                raise InputError(atom.at, message)
    check_grounded(rule)
    return check_types(rule, declarations, schema.types)


def _kind(variable: Variable, inferred: Sequence[dict[str, Type]], schema: Schema) -> str:
    kind, *others = dict.fromkeys(schema.kind(types[variable.name]) for types in inferred)
    if others:
        raise InputError(variable.at, f"type error: '{variable.name}' cannot be both {kind} and {others[0]}")
    return kind
