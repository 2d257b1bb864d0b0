"""The syntax tree of a Datalog program."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

from tfacts.support.diagnostics import InputError, Place
from tfacts.support.limits import check_depth

_DEEPEST = 1000  # Some recursion on rules passes through built-in functions, whose stack cannot grow.

Row: TypeAlias = tuple[Any, ...]  # of int and str, as the relation's declaration says


class Variable(NamedTuple):
    name: str  # a generated name ends in `'` and a number, which no written name can
    at: Place

    @property
    def written_name(self) -> str:
        return self.name.partition("'")[0]


class Wildcard(NamedTuple):
    at: Place


class Constant(NamedTuple):
    value: int | str
    at: Place


class Functor(NamedTuple):
    name: str
    arguments: tuple[Term, ...]
    at: Place


class Cast(NamedTuple):
    term: Term
    type: str
    at: Place


class Aggregate(NamedTuple):
    """An aggregate as written. Normalisation turns it into an `Aggregation`."""

    operator: str
    target: Term | None
    body: tuple[Literal, ...]
    at: Place


class Atom(NamedTuple):
    relation: str
    arguments: tuple[Term, ...]
    negated: bool
    at: Place


class Comparison(NamedTuple):
    operator: str  # `=`, `!=`, `<`, `<=`, `>`, `>=`, `match`, `!match`, `contains` or `!contains`
    left: Term
    right: Term
    at: Place


class Aggregation(NamedTuple):
    """Binds `result` to the aggregate of `target` over the distinct values of `counted` that satisfy `body`."""

    result: Variable
    operator: str
    target: Variable | None
    counted: tuple[Variable, ...]
    body: tuple[Literal, ...]
    shadowed: frozenset[str]  # local even where the rule binds the same name
    injected: frozenset[str]  # bound by the rule around it
    at: Place


class Range(NamedTuple):
    """Binds `result` to each number of `range(arguments)`."""

    result: Variable
    arguments: tuple[Term, ...]
    at: Place


Term: TypeAlias = Variable | Wildcard | Constant | Functor | Cast | Aggregate
Literal: TypeAlias = Atom | Comparison | Aggregation | Range


class Rule(NamedTuple):
    head: Atom
    body: tuple[Literal, ...]


class Column(NamedTuple):
    name: str
    type: str


class Declaration(NamedTuple):
    name: str
    columns: tuple[Column, ...]
    doc: str  # the `///` comment above it
    at: Place


class TypeDeclaration(NamedTuple):
    name: str
    is_subtype: bool  # `<:`, as against a union or an alias
    members: tuple[str, ...]
    at: Place


class Directive(NamedTuple):
    kind: str  # `input`, `output` or `printsize`
    relation: str
    parameters: dict[str, str]
    at: Place


Statement: TypeAlias = Rule | Declaration | TypeDeclaration | Directive


class Unsupported(InputError):
    """The program uses a feature of Soufflé that the embedded engine lacks."""


def unsupported(at: Place, feature: str) -> Unsupported:
    return Unsupported(at, f"{feature} is outside the subset of Soufflé that the embedded engine runs")


def check_nesting(level: int, at: Place) -> None:
    check_depth(min(level, _DEEPEST), at, "this")
    if level > _DEEPEST:
        raise InputError(at, f"this is nested more than {_DEEPEST:,} levels, which is the most for a .dl file")


def term_variables(term: Term) -> Iterator[Variable]:
    if isinstance(term, Variable):
        yield term
    elif isinstance(term, Functor):
        for argument in term.arguments:
            yield from term_variables(argument)
    elif isinstance(term, Cast):
        yield from term_variables(term.term)


def literal_terms(literal: Literal) -> tuple[Term, ...]:
    if isinstance(literal, Atom):
        return literal.arguments
    if isinstance(literal, Comparison):
        return literal.left, literal.right
    if isinstance(literal, Range):
        return literal.result, *literal.arguments
    return (literal.result,)


def variables(literals: Iterable[Literal]) -> Iterator[Variable]:
    """The variables of some literals, without those inside aggregates."""
    for literal in literals:
        for term in literal_terms(literal):
            yield from term_variables(term)


def names(found: Iterable[Variable]) -> set[str]:
    return {variable.name for variable in found}


def nested_literals(literals: Iterable[Literal]) -> Iterator[Literal]:
    """Each literal, followed by those inside it."""
    for literal in literals:
        yield literal
        if isinstance(literal, Aggregation):
            yield from nested_literals(literal.body)


def positive_atoms(rule: Rule) -> list[Atom]:
    return [literal for literal in rule.body if isinstance(literal, Atom) and not literal.negated]


def places_of(rule: Rule) -> list[Place]:
    """Where running the rule can fail: its head, and then each aggregate and functor."""
    literals = list(nested_literals([rule.head, *rule.body]))
    terms = [term for literal in literals for term in literal_terms(literal)]
    for term in terms:
        terms += term.arguments if isinstance(term, Functor) else [term.term] if isinstance(term, Cast) else ()
    return [rule.head.at, *(each.at for each in (*literals, *terms) if isinstance(each, Aggregation | Functor))]
