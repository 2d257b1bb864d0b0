"""Which variables of a rule's body get a value, and in what circumstances."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tfacts.datalog.engine.syntax import (
    Aggregation,
    Atom,
    Cast,
    Comparison,
    Literal,
    Range,
    Rule,
    Term,
    Variable,
    names,
    term_variables,
    variables,
)
from tfacts.support.diagnostics import InputError


def is_known(term: Term, bound: set[str]) -> bool:
    return all(variable.name in bound for variable in term_variables(term))


def assignment(comparison: Comparison, bound: set[str]) -> tuple[Variable, Term] | None:
    """The variable that an equality gives a value, with that value."""
    if comparison.operator == "=":
        for target, value in ((comparison.left, comparison.right), (comparison.right, comparison.left)):
            while isinstance(target, Cast):
                target = target.term
            if isinstance(target, Variable) and target.name not in bound and is_known(value, bound):
                return target, value
    return None


def binds(literal: Literal, bound: set[str]) -> set[str] | None:
    """The variables that a literal binds once `bound` are known, or None if it cannot run yet."""
    if isinstance(literal, Aggregation):
        return {literal.result.name} - bound if literal.injected <= bound else None
    if isinstance(literal, Range):
        return {literal.result.name} - bound if all(is_known(term, bound) for term in literal.arguments) else None
    unknown = names(variables([literal])) - bound
    if not unknown or (isinstance(literal, Atom) and not literal.negated):
        return unknown
    assigned = assignment(literal, bound) if isinstance(literal, Comparison) else None
    return {assigned[0].name} if assigned else None


def grounded(body: Iterable[Literal], outer: set[str]) -> set[str]:
    bound, waiting = set(outer), list(body)
    while True:
        stuck = []
        for literal in waiting:
            if (new := binds(literal, bound)) is None:
                stuck.append(literal)
            else:
                bound |= new
        if len(stuck) in (0, len(waiting)):
            return bound
        waiting = stuck


def check_grounded(rule: Rule) -> None:
    _check_body(rule.body, [rule.head], set())


def _check_body(body: Sequence[Literal], users: Sequence[Literal], outer: set[str]) -> None:
    bound = grounded(body, outer)
    aggregations = [literal for literal in body if isinstance(literal, Aggregation)]
    if loose := [variable for variable in variables([*users, *body]) if variable.name not in bound]:
        for aggregation in aggregations:
            if not aggregation.injected <= bound:
                raise InputError(aggregation.at, "this aggregate depends on a variable that only its result can bind")
        first = next(variable for variable in loose if variable.written_name)
        raise InputError(first.at, f"ungrounded variable '{first.written_name}': no positive atom or equality binds it")
    for aggregation in aggregations:
        _check_body(aggregation.body, [], set(aggregation.injected))
