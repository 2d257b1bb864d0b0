"""Declared types, and the check that a rule respects them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tfacts.datalog.engine.functors import FUNCTORS
from tfacts.datalog.engine.syntax import (
    Aggregation,
    Atom,
    Cast,
    Comparison,
    Constant,
    Declaration,
    Functor,
    Literal,
    Range,
    Rule,
    Term,
    TypeDeclaration,
    Variable,
    check_nesting,
    nested_literals,
    unsupported,
)
from tfacts.support.diagnostics import InputError, Place, suggestion


class Type(NamedTuple):
    name: str
    base: str  # `number` or `symbol`
    # The chain of `<:` from the base to each member. A constant or a computed value has none, and fits any subtype.
    lineages: frozenset[tuple[str, ...]] = frozenset()

    def contains(self, lineage: tuple[str, ...]) -> bool:
        return any(lineage[: len(own)] == own for own in self.lineages)

    def is_subtype_of(self, other: Type) -> bool:
        return self.base == other.base and all(map(other.contains, self.lineages))

    def meet(self, other: Type) -> Type | None:
        """What belongs to both, or None if nothing can."""
        if self == other or self.base != other.base:
            return self if self == other else None
        if not self.lineages or not other.lineages:
            return self if self.lineages else other
        common = frozenset((*filter(other.contains, self.lineages), *filter(self.contains, other.lineages)))
        if common in (self.lineages, other.lineages):
            return self if common == self.lineages else other
        return Type(" | ".join(sorted(lineage[-1] for lineage in common)), self.base, common) if common else None


_COMPUTED = {base: Type(base, base) for base in ("number", "symbol")}


class Types:
    def __init__(self, declarations: Sequence[TypeDeclaration]) -> None:
        self._resolved = {base: Type(base, base, frozenset({(base,)})) for base in _COMPUTED}
        self.declared: dict[str, TypeDeclaration] = {}
        self._resolving: set[str] = set()
        for declaration in declarations:
            if declaration.name in self.declared or declaration.name in self._resolved:
                raise InputError(declaration.at, f"the type '{declaration.name}' is already defined")
            self.declared[declaration.name] = declaration
        for declaration in declarations:
            self.named(declaration.name, declaration.at)

    def named(self, name: str, at: Place) -> Type:
        if name not in self._resolved:
            if name in ("float", "unsigned"):
                raise unsupported(at, f"the type '{name}'")
            if name not in self.declared:
                raise InputError(at, f"unknown type '{name}'{suggestion(name, [*self.declared, *_COMPUTED])}")
            if name in self._resolving:
                raise InputError(at, f"the type '{name}' is defined in terms of itself")
            self._resolving.add(name)
            check_nesting(len(self._resolving), at)
            self._resolved[name] = self._resolve(self.declared[name])
            self._resolving.remove(name)
        return self._resolved[name]

    def _resolve(self, declaration: TypeDeclaration) -> Type:
        members = [self.named(member, declaration.at) for member in declaration.members]
        if len({member.base for member in members}) > 1:
            raise InputError(declaration.at, f"the union '{declaration.name}' mixes numbers and symbols")
        lineages = frozenset(lineage for member in members for lineage in member.lineages)
        if declaration.is_subtype:
            if len(lineages) > 1:
                raise InputError(declaration.at, f"'{declaration.name}' cannot be a subtype of a union")
            lineages = frozenset((*lineage, declaration.name) for lineage in lineages)
        return Type(declaration.name, members[0].base, lineages)


def check_types(rule: Rule, declarations: Mapping[str, Declaration], types: Types) -> dict[str, Type]:
    """Gives the type of each variable. Expects a normalised rule whose variables are all grounded."""
    checker = _Checker(declarations, types)
    literals = list(nested_literals(rule.body))
    checker.infer(literals)
    for literal in literals:
        checker.check(literal)
    checker.check_atom(rule.head, is_head=True)
    return checker.variables


class _Checker:
    def __init__(self, declarations: Mapping[str, Declaration], types: Types) -> None:
        self.declarations = declarations
        self.types = types
        self.variables: dict[str, Type] = {}

    def columns(self, atom: Atom) -> list[tuple[Term, str, Type]]:
        declaration = self.declarations.get(atom.relation)
        if declaration is None:
            hint = suggestion(atom.relation, self.declarations)
            raise InputError(atom.at, f"the relation '{atom.relation}' is not declared{hint}")
        if len(declaration.columns) != len(atom.arguments):
            message = f"'{atom.relation}' has {len(declaration.columns)} column(s), not {len(atom.arguments)}"
            raise InputError(atom.at, message, [(declaration.at, "it is declared here")])
        pairs = zip(atom.arguments, declaration.columns, strict=True)
        return [(term, column.name, self.types.named(column.type, declaration.at)) for term, column in pairs]

    def infer(self, literals: list[Literal]) -> None:
        for literal in literals:
            if isinstance(literal, Atom) and not literal.negated:
                for term, _, column_type in self.columns(literal):
                    self.narrow(term, column_type)
        before = None
        while before != self.variables:
            before = dict(self.variables)
            for literal in literals:
                if isinstance(literal, Comparison) and literal.operator == "=":
                    self.narrow(literal.left, self.type_of(literal.right))
                    self.narrow(literal.right, self.type_of(literal.left))
                elif isinstance(literal, Aggregation) and literal.target and literal.operator != "sum":
                    self.narrow(literal.result, self.type_of(literal.target))
                elif isinstance(literal, Aggregation | Range):
                    self.narrow(literal.result, _COMPUTED["number"])

    def narrow(self, term: Term, new: Type | None) -> None:
        while isinstance(term, Cast) and new is not None:
            term, new = term.term, _COMPUTED[new.base]
        if isinstance(term, Variable) and new is not None:
            old = self.variables.get(term.name, new)
            if (both := old.meet(new)) is None:
                subject = f"'{term.written_name}'" if term.written_name else "this value"
                raise InputError(term.at, f"type error: {subject} cannot be both {old.name} and {new.name}")
            self.variables[term.name] = both

    def type_of(self, term: Term) -> Type | None:
        """None for a wildcard, and for what is not inferred yet."""
        if isinstance(term, Variable):
            return self.variables.get(term.name)
        if isinstance(term, Constant):
            return _COMPUTED["symbol" if isinstance(term.value, str) else "number"]
        if isinstance(term, Cast):
            target = self.types.named(term.type, term.at)
            self.require(term.term, target.base, "'as'")
            return target
        return self.type_of_functor(term) if isinstance(term, Functor) else None

    def type_of_functor(self, functor: Functor) -> Type | None:
        builtin = FUNCTORS.get(functor.name)
        if builtin is None:
            raise InputError(functor.at, f"unknown functor '{functor.name}'{suggestion(functor.name, FUNCTORS)}")
        extra = len(functor.arguments) - len(builtin.parameters)
        if extra < 0 or (extra and not builtin.variadic):
            message = f"'{functor.name}' takes {len(builtin.parameters)} argument(s), not {len(functor.arguments)}"
            raise InputError(functor.at, message)
        shared = "any"
        for term, wanted in zip(functor.arguments, builtin.parameters + builtin.parameters[-1:] * extra, strict=True):
            found = self.require(term, shared if wanted == "any" else wanted, f"'{functor.name}'")
            if wanted == "any" and found:
                shared = found.base
        return _COMPUTED.get(shared if builtin.result == "any" else builtin.result)

    def require(self, term: Term, base: str, user: str) -> Type | None:
        found = self.type_of(term)
        if found is not None and base not in ("any", found.base):
            raise InputError(term.at, f"type error: {user} needs a {base} here, not {found.name}")
        return found

    def check(self, literal: Literal) -> None:
        if isinstance(literal, Atom):
            self.check_atom(literal, is_head=False)
        elif isinstance(literal, Comparison):
            self.check_comparison(literal)
        elif isinstance(literal, Range):
            if len(literal.arguments) not in (2, 3):
                raise InputError(literal.at, f"'range' takes 2 or 3 arguments, not {len(literal.arguments)}")
            for term in literal.arguments:
                self.require(term, "number", "'range'")
        elif literal.target is not None:
            self.require(literal.target, "number", f"'{literal.operator}'")

    def check_atom(self, atom: Atom, is_head: bool) -> None:
        for term, column, wanted in self.columns(atom):
            found = self.type_of(term)
            if found and not (found.is_subtype_of(wanted) if is_head else found.base == wanted.base):
                message = f"type error: column '{column}' of '{atom.relation}' holds {wanted.name}, not {found.name}"
                raise InputError(term.at, message)

    def check_comparison(self, comparison: Comparison) -> None:
        if comparison.operator.lstrip("!") in ("match", "contains"):
            for term in (comparison.left, comparison.right):
                self.require(term, "symbol", f"'{comparison.operator.lstrip('!')}'")
            return
        left, right = self.type_of(comparison.left), self.type_of(comparison.right)
        if left and right and (left.base != right.base or ("!" in comparison.operator and not left.meet(right))):
            raise InputError(comparison.at, f"type error: cannot compare {left.name} with {right.name}")
