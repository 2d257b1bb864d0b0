"""A parsed and checked program."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from tfacts.datalog.engine.functors import is_pattern
from tfacts.datalog.engine.grounding import check_grounded
from tfacts.datalog.engine.lexer import tokenize
from tfacts.datalog.engine.normalize import normalize
from tfacts.datalog.engine.parser import parse
from tfacts.datalog.engine.strata import check_stratified, dependencies, post_order, stratify
from tfacts.datalog.engine.syntax import (
    Comparison,
    Constant,
    Declaration,
    Directive,
    Rule,
    Statement,
    TypeDeclaration,
    nested_literals,
)
from tfacts.datalog.engine.types import Types, check_types
from tfacts.diagnostics import Diagnostic, InputError, Source, suggestion


def load_program(*sources: Source, include_folders: Sequence[Path] = ()) -> Program:
    return Program(parse(tokenize(sources, include_folders)))


class Program:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self.types = Types([statement for statement in statements if isinstance(statement, TypeDeclaration)])
        self.declarations: dict[str, Declaration] = {}
        self.rules: dict[str, list[Rule]] = {}
        self.directives: list[Directive] = []
        self.warnings: list[Diagnostic] = []
        for statement in statements:
            if isinstance(statement, Declaration):
                self._declare(statement)
        for statement in statements:
            if isinstance(statement, Rule):
                self._add_rule(statement)
            elif isinstance(statement, Directive):
                self._add_directive(statement)
        self.inputs = frozenset(directive.relation for directive in self.directives if directive.kind == "input")
        self._needs = {name: dependencies(rules) for name, rules in self.rules.items()}
        self._strata = stratify(self._needs)
        for stratum in self._strata:
            for name in stratum:
                for rule in self.rules[name]:
                    check_stratified(rule, stratum, self._needs)

    def column_bases(self, relation: str) -> list[str]:
        """`number` or `symbol`, for each column."""
        declaration = self.declarations[relation]
        return [self.types.named(column.type, declaration.at).base for column in declaration.columns]

    def strata_for(self, relations: Iterable[str]) -> list[tuple[str, ...]]:
        """The strata that the relations need, in the order of evaluation."""
        seen: set[str] = set()
        needed = {name for relation in relations for name in post_order(self._needs, relation, seen)}
        return [stratum for stratum in self._strata if stratum[0] in needed]

    def _declare(self, declaration: Declaration) -> None:
        if earlier := self.declarations.get(declaration.name):
            message = f"the relation '{declaration.name}' is declared twice"
            raise InputError(declaration.at, message, [(earlier.at, "the first declaration is here")])
        if len({column.name for column in declaration.columns}) < len(declaration.columns):
            raise InputError(declaration.at, f"two columns of '{declaration.name}' have the same name")
        for column in declaration.columns:
            self.types.named(column.type, declaration.at)
        self.declarations[declaration.name] = declaration
        self.rules[declaration.name] = []

    def _add_rule(self, written: Rule) -> None:
        try:
            rule = normalize(written)
            check_grounded(rule)
            check_types(rule, self.declarations, self.types)
        except RecursionError:
            raise InputError(written.head.at, "an expression of this rule is nested too deeply") from None
        self.rules[rule.head.relation].append(rule)
        for literal in nested_literals(rule.body):
            match literal:
                case Comparison("match" | "!match", Constant(str(pattern), at)) if not is_pattern(pattern):
                    self.warnings.append(Diagnostic(str(at), "warning", "malformed pattern: this test never holds"))

    def _add_directive(self, directive: Directive) -> None:
        if directive.relation not in self.declarations:
            hint = suggestion(directive.relation, self.declarations)
            raise InputError(directive.at, f"the relation '{directive.relation}' is not declared{hint}")
        self.directives.append(directive)
