"""A parsed and checked program."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from itertools import filterfalse
from pathlib import Path

from tfacts.datalog.engine.functors import is_pattern
from tfacts.datalog.engine.grounding import check_grounded
from tfacts.datalog.engine.lexer import tokenize
from tfacts.datalog.engine.normalize import normalize
from tfacts.datalog.engine.parser import parse
from tfacts.datalog.engine.prepared import PreparedRule, prepare
from tfacts.datalog.engine.strata import check_stratified, dependencies, stratify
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
from tfacts.support.diagnostics import Diagnostic, InputError, Source, suggestion
from tfacts.support.graphs import post_order


def load_program(*sources: Source, include_folders: Sequence[Path] = (), library: Program | None = None) -> Program:
    return Program(parse(tokenize(sources, include_folders)), library)


def load_library(*sources: Source) -> Program:
    """A program whose rules are known to end, and to join their atoms in a good order, for others to build on."""
    program = load_program(*sources)
    program.own_relations = frozenset()
    return program


class Program:
    def __init__(self, statements: Sequence[Statement], library: Program | None = None) -> None:
        """The statements follow those of the `library`, which is neither checked again nor changed."""
        types = [statement for statement in statements if isinstance(statement, TypeDeclaration)]
        self.types: Types = Types([*library.types.declared.values(), *types] if library else types)
        self.declarations: dict[str, Declaration] = dict(library.declarations) if library else {}
        self.directives: list[Directive] = list(library.directives) if library else []
        self.warnings: list[Diagnostic] = list(library.warnings) if library else []
        self.prepared_strata: MutableMapping[tuple[str, ...], list[PreparedRule]] = {}
        self._library = library
        inherited: Mapping[str, Sequence[Rule]] = library.rules if library else {}
        own: dict[str, list[Rule]] = {}
        for statement in statements:
            if isinstance(statement, Declaration):
                self._declare(statement)
                own[statement.name] = []
        for statement in statements:
            if isinstance(statement, Rule):
                rule = self._checked(statement)
                if rule.head.relation not in own:
                    own[rule.head.relation] = list(inherited[rule.head.relation])
                own[rule.head.relation].append(rule)
            elif isinstance(statement, Directive):
                self._add_directive(statement)
        self.rules: Mapping[str, Sequence[Rule]] = ChainMap(own, inherited) if library else own  # type: ignore[arg-type]
        self.own_relations = frozenset(own)
        self.inputs = frozenset(directive.relation for directive in self.directives if directive.kind == "input")
        self.needs: dict[str, list[str]] = dict(library.needs) if library else {}
        self.needs |= {name: dependencies(rules) for name, rules in own.items()}
        self._strata = stratify(self.needs)
        self.stratum_of = {name: stratum for stratum in self._strata for name in stratum}
        for stratum in filterfalse(self.is_library, self._strata):
            for name in stratum:
                for rule in self.rules[name]:
                    check_stratified(rule, stratum, self.needs)

    def is_library(self, stratum: Sequence[str]) -> bool:
        return self.own_relations.isdisjoint(stratum)

    def prepared(self, stratum: tuple[str, ...]) -> list[PreparedRule]:
        """The rules of a stratum. All the programs on a library share its code."""
        if self._library and self.is_library(stratum):
            return self._library.prepared(stratum)
        try:
            return self.prepared_strata[stratum]
        except KeyError:
            numbered = (each for name in stratum for each in enumerate(self.rules[name]))
            rules = [prepare(rule, number, stratum, self.is_library(stratum)) for number, rule in numbered]
            return self.prepared_strata.setdefault(stratum, rules)

    def column_bases(self, relation: str) -> list[str]:
        """`number` or `symbol`, for each column."""
        declaration = self.declarations[relation]
        return [self.types.named(column.type, declaration.at).base for column in declaration.columns]

    def strata_for(self, relations: Iterable[str]) -> list[tuple[str, ...]]:
        """The strata that the relations need, in the order of evaluation."""
        seen: set[str] = set()
        needed = {name for relation in relations for name in post_order(self.needs, relation, seen)}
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

    def _checked(self, written: Rule) -> Rule:
        try:
            rule = normalize(written)
            check_grounded(rule)
            check_types(rule, self.declarations, self.types)
        except RecursionError:  # from Python 3.12, recursion through built-in functions has a limit of its own
            raise InputError(written.head.at, "an expression of this rule is nested too deeply") from None
        for literal in nested_literals(rule.body):
            match literal:
                case Comparison("match" | "!match", Constant(str(pattern), at)) if not is_pattern(pattern):
                    self.warnings.append(Diagnostic(str(at), "warning", "malformed pattern: this test never holds"))
        return rule

    def _add_directive(self, directive: Directive) -> None:
        if directive.relation not in self.declarations:
            hint = suggestion(directive.relation, self.declarations)
            raise InputError(directive.at, f"the relation '{directive.relation}' is not declared{hint}")
        self.directives.append(directive)
