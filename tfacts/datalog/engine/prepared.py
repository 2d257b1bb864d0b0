"""What the engine keeps of a rule from one database to the next: what it reads, and the code of each of its plans."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any, NamedTuple, TypeVar

from tfacts.datalog.engine.choices import Ask, RowsOf, Selection, selection_of
from tfacts.datalog.engine.relation import bare
from tfacts.datalog.engine.syntax import Atom, Constant, Rule, nested_literals, places_of, positive_atoms
from tfacts.support.diagnostics import Place

T = TypeVar("T")

_SMALL = 64  # rows


class PreparedRule(NamedTuple):
    relation: str
    number: int  # among the rules of the relation
    places: list[Place]  # that of its head first
    fact: Any  # its bare row, if it has no body
    complete: tuple[Selection, ...]  # the positive atoms of lower strata
    drivers: tuple[tuple[int, str], ...]  # the position in the body and the relation of each other positive atom
    joined: tuple[Selection, ...] | None  # as `complete`, also in aggregates; None if the order as written may be bad
    # For a variant of the rule and the answers so far: the next choice with its arguments, or else the marshalled code.
    steps: dict[tuple[Any, ...], Any]

    @property
    def at(self) -> Place:
        return self.places[0]

    def code(self, driver: int | None, proofs: bool, rows_of: RowsOf, generate: Callable[[Ask], bytes]) -> bytes:
        """The code of the plan that suits these rows. If it is new, `generate` makes it."""
        joined = None if proofs else self.joined  # The plan decides which derivation of a row comes first.
        is_small = joined is not None and all(rows_of(each).size <= _SMALL for each in joined)
        path: tuple[Any, ...] = (driver, proofs, is_small)
        while type(step := self.steps.get(path)) is tuple:
            path += (step[0](rows_of, *step[1]),)
        if isinstance(step, bytes):
            return step
        path = path[:3]

        def ask(choose: Callable[..., T], *arguments: Any, usually: T) -> T:
            nonlocal path
            if is_small:
                return usually
            self.steps[path] = choose, arguments
            path += (answer := choose(rows_of, *arguments),)
            return answer

        code = generate(ask)
        self.steps[path] = code
        return code


def prepare(rule: Rule, number: int, stratum: Container[str], is_well_ordered: bool) -> PreparedRule:
    """If the rule `is_well_ordered`, it joins small relations as it is written, which spares planning."""
    head = rule.head
    positive = [each for each in nested_literals(rule.body) if isinstance(each, Atom) and not each.negated]
    joined = tuple(selection_of(atom) for atom in positive if atom.relation not in stratum)
    complete = tuple(selection_of(atom) for atom in positive_atoms(rule) if atom.relation not in stratum)
    atoms = ((position, each.relation) for position, each in enumerate(rule.body) if isinstance(each, Atom))
    return PreparedRule(
        head.relation,
        number,
        places_of(rule),
        None if rule.body else bare([term.value for term in head.arguments if isinstance(term, Constant)]),
        complete,
        tuple((position, relation) for position, relation in atoms if relation in stratum),
        (complete if joined == complete else joined) if is_well_ordered else None,
        {},
    )
