"""Brings a rule into the form that is checked and planned.

Afterwards an atom holds only distinct variables, constants and wildcards, each aggregate and `range` is a literal
of its own, and no two scopes share a variable's name by accident.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import count

from tfacts.datalog.engine.grounding import grounded
from tfacts.datalog.engine.syntax import (
    Aggregate,
    Aggregation,
    Atom,
    Cast,
    Comparison,
    Constant,
    Functor,
    Literal,
    Range,
    Rule,
    Term,
    Variable,
    Wildcard,
    names,
    nested_literals,
    term_variables,
    unsupported,
    variables,
)
from tfacts.support.diagnostics import InputError, Place


def normalize(rule: Rule) -> Rule:
    normalizer = _Normalizer()
    body = normalizer.flatten(rule.body)
    for term in rule.head.arguments:
        if isinstance(term, Wildcard):
            raise InputError(term.at, "'_' cannot stand in the head of a rule")
    head = normalizer.flatten_atom(rule.head, body, distinct=False)
    if any(isinstance(literal, Aggregation) for literal in body):
        body = normalizer.scope(normalizer.bind_witnesses(head, body), set())
    return Rule(head, tuple(body))


class _Normalizer:
    def __init__(self) -> None:
        self.numbers = count()

    def fresh(self, at: Place) -> Variable:
        return Variable(f"'{next(self.numbers)}", at)

    def fresh_names(self, old: Iterable[str]) -> dict[str, str]:
        return {name: f"{name}'{next(self.numbers)}" for name in sorted(old)}

    def flatten(self, literals: Iterable[Literal]) -> list[Literal]:
        body: list[Literal] = []
        for literal in literals:
            if isinstance(literal, Atom):
                body.append(self.flatten_atom(literal, body, distinct=not literal.negated))
            else:
                assert isinstance(literal, Comparison)
                left, right = self.flatten_term(literal.left, body), self.flatten_term(literal.right, body)
                body.append(literal._replace(left=left, right=right))
        return body

    def flatten_atom(self, atom: Atom, body: list[Literal], distinct: bool) -> Atom:
        arguments: list[Term] = []
        seen: set[str] = set()
        for term in atom.arguments:
            if isinstance(term, Variable) and not (distinct and term.name in seen):
                seen.add(term.name)
            elif not isinstance(term, Constant | Wildcard):
                term = self.name_term(term, body)
            arguments.append(term)
        return atom._replace(arguments=tuple(arguments))

    def name_term(self, term: Term, body: list[Literal]) -> Variable:
        variable = self.fresh(term.at)
        body.append(Comparison("=", variable, self.flatten_term(term, body), term.at))
        return variable

    def flatten_term(self, term: Term, body: list[Literal]) -> Term:
        if isinstance(term, Wildcard):
            return Variable(f"_'{next(self.numbers)}", term.at)
        if isinstance(term, Cast):
            return term._replace(term=self.flatten_term(term.term, body))
        if isinstance(term, Aggregate):
            aggregation = self.flatten_aggregate(term)
            body.append(aggregation)
            return aggregation.result
        if isinstance(term, Functor):
            arguments = tuple(self.flatten_term(argument, body) for argument in term.arguments)
            if term.name != "range":
                return term._replace(arguments=arguments)
            result = self.fresh(term.at)
            body.append(Range(result, arguments, term.at))
            return result
        return term

    def flatten_aggregate(self, aggregate: Aggregate) -> Aggregation:
        body = self.flatten(aggregate.body)
        target = None if aggregate.target is None else self.name_term(aggregate.target, body)
        if _counts_rows(aggregate.body, body):
            body = [self.name_wildcards(literal) for literal in body]
        counted = tuple({variable.name: variable for variable in variables(body)}.values())
        shadowed = frozenset(() if aggregate.target is None else names(term_variables(aggregate.target)))
        result = self.fresh(aggregate.at)
        return Aggregation(
            result, aggregate.operator, target, counted, tuple(body), shadowed, frozenset(), aggregate.at
        )

    def name_wildcards(self, literal: Literal) -> Literal:
        if not isinstance(literal, Atom) or literal.negated:
            return literal
        arguments = (self.fresh(term.at) if isinstance(term, Wildcard) else term for term in literal.arguments)
        return literal._replace(arguments=tuple(arguments))

    def bind_witnesses(self, head: Atom, body: list[Literal]) -> list[Literal]:
        """A variable that only a `min` or `max` binds takes its values where the extreme is reached."""
        bound = grounded(body, set())
        wanted = names(variables([head, *body])) - bound
        additions: list[Literal] = []

        def visit(literal: Literal, enclosing: set[str] | None) -> Literal:
            if not isinstance(literal, Aggregation):
                return literal
            witnesses = (wanted - bound) & grounded(literal.body, bound)
            own = names(variables(literal.body))
            if witnesses and literal.target is not None and literal.operator != "sum":
                if enclosing is not None and (enclosing & own) - bound - literal.shadowed - witnesses:
                    raise unsupported(literal.at, "a witness of an aggregate that depends on the one around it")
                local = ((own - bound) | literal.shadowed) - witnesses
                literal = literal._replace(shadowed=literal.shadowed | witnesses)
                additions.extend(self.reach_extreme(literal, local, is_nested=enclosing is not None))
                bound.update(witnesses)
            inner = tuple(visit(part, own | (enclosing or set())) for part in literal.body)
            return literal._replace(body=inner)

        return [*(visit(literal, None) for literal in body), *additions]

    def reach_extreme(self, aggregation: Aggregation, local: set[str], is_nested: bool) -> Iterator[Literal]:
        assert aggregation.target is not None
        if is_nested:
            aggregation = aggregation._replace(result=self.fresh(aggregation.at))
            yield aggregation
        assert aggregation.target is not None
        reached = Comparison("=", aggregation.target, aggregation.result, aggregation.at)
        renaming = self.fresh_names(local)
        yield from (_rename(literal, renaming) for literal in (*aggregation.body, reached))

    def scope(self, body: Iterable[Literal], outer: set[str]) -> list[Literal]:
        """Give each aggregate's local variables names of their own, and record which ones it takes from outside."""
        body = list(body)
        bound = grounded(body, outer)
        for index, literal in enumerate(body):
            if isinstance(literal, Aggregation):
                local = (names(variables(literal.body)) - bound) | literal.shadowed
                renamed = _rename_inside(literal, self.fresh_names(local))
                inner = tuple(self.scope(renamed.body, bound))
                injected = frozenset(names(variables(nested_literals(inner))) & bound)
                body[index] = renamed._replace(body=inner, injected=injected)
        return body


def _counts_rows(written: tuple[Literal, ...], flat: list[Literal]) -> bool:
    """Soufflé aggregates over the rows of a single plain atom, but over the named variables of any other body."""
    atoms = [literal for literal in written if isinstance(literal, Atom) and not literal.negated]
    found = list(variables(atoms))
    is_plain = len(names(found)) == len(found) and not any(isinstance(part, Aggregation | Range) for part in flat)
    return len(atoms) == 1 and is_plain


def _rename_variable(variable: Variable, renaming: dict[str, str]) -> Variable:
    return Variable(renaming.get(variable.name, variable.name), variable.at)


def _rename_term(term: Term, renaming: dict[str, str]) -> Term:
    if isinstance(term, Variable):
        return _rename_variable(term, renaming)
    if isinstance(term, Functor):
        return term._replace(arguments=tuple(_rename_term(argument, renaming) for argument in term.arguments))
    if isinstance(term, Cast):
        return term._replace(term=_rename_term(term.term, renaming))
    return term


def _rename_inside(aggregation: Aggregation, renaming: dict[str, str]) -> Aggregation:
    return aggregation._replace(
        target=None if aggregation.target is None else _rename_variable(aggregation.target, renaming),
        counted=tuple(_rename_variable(variable, renaming) for variable in aggregation.counted),
        body=tuple(_rename(literal, renaming) for literal in aggregation.body),
        shadowed=frozenset(renaming.get(name, name) for name in aggregation.shadowed),
    )


def _rename(literal: Literal, renaming: dict[str, str]) -> Literal:
    if isinstance(literal, Comparison):
        return literal._replace(left=_rename_term(literal.left, renaming), right=_rename_term(literal.right, renaming))
    if isinstance(literal, Aggregation):
        return _rename_inside(literal, renaming)._replace(result=_rename_variable(literal.result, renaming))
    arguments = tuple(_rename_term(term, renaming) for term in literal.arguments)
    if isinstance(literal, Range):
        return Range(_rename_variable(literal.result, renaming), arguments, literal.at)
    return literal._replace(arguments=arguments)
