"""Soufflé's numbers wrap around in silence, so the embedded engine checks the arithmetic of a user's rules."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from tfacts.datalog.engine import Database, Row
from tfacts.datalog.engine.functors import BITS, FUNCTORS
from tfacts.datalog.engine.syntax import Aggregation, Cast, Functor, Range, Rule, Term, literal_terms, nested_literals
from tfacts.datalog.excerpts import needed_for
from tfacts.datalog.ruleset import Ruleset
from tfacts.support.diagnostics import InputError


def check_arithmetic(
    ruleset: Ruleset,
    load: Callable[[str], Iterable[Row]],
    rows_of: Callable[[str], Collection[Row]],
    word_size: Callable[[], int],
) -> None:
    """Raise if the rows that Soufflé derived are wrong, or if it has short numbers and the rows cannot be checked."""
    if ruleset.outline.first_arithmetic is None:
        return
    program = ruleset.embedded_program
    if program is None:
        if (bits := word_size()) < BITS:
            cause = f"this may wrap around in a Soufflé with {bits}-bit numbers"
            remedy = f"use one that is built with SOUFFLE_DOMAIN_{BITS}BIT, or keep to the embedded engine's subset"
            raise InputError(ruleset.outline.first_arithmetic, f"{cause}; {remedy}")
        return
    exact = Database(program, load)
    for name in filter(program.own_relations.__contains__, needed_for(program, program.own_relations)):
        computing = [rule for rule in program.rules[name] if _computes(rule)]
        if computing and set(exact[name]) != set(rows_of(name)):
            cause = f"Soufflé derives wrong rows for '{name}': its {word_size()}-bit arithmetic wraps around or rounds"
            raise InputError(computing[-1].head.at, f"{cause}; the default engine, 'embedded', gives the right ones")


def _computes(rule: Rule) -> bool:
    return any(
        isinstance(literal, Range)
        or (isinstance(literal, Aggregation) and literal.operator == "sum")
        or any(map(_is_arithmetic, literal_terms(literal)))
        for literal in nested_literals(rule.body)
    )


def _is_arithmetic(term: Term) -> bool:
    if isinstance(term, Functor):
        return FUNCTORS[term.name].result == "number" or any(map(_is_arithmetic, term.arguments))
    return isinstance(term, Cast) and _is_arithmetic(term.term)
