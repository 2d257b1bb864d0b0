"""What can be shown of why a rule of `tfacts check` has no finding."""

from __future__ import annotations

from collections.abc import Iterator

from tfacts.datalog.engine.proofs import Goal, goal_of
from tfacts.datalog.engine.syntax import Atom, Constant, Rule, Variable, positive_atoms
from tfacts.queries.explanations.failures import short_failure, whole_failure
from tfacts.queries.explanations.nodes import Node, more
from tfacts.queries.explanations.proof_steps import Outliner

_MOST_SHOWN = 5


def near_misses(check: str, outliner: Outliner, full: bool) -> list[Node]:
    """A check has several ways to fire, each a Datalog rule that names it in its head. Each lacks something."""
    program = outliner.prover.database.program
    ways = [rule for rules in program.rules.values() for rule in rules if _derives(rule, check, outliner)]
    if full:
        goals = dict.fromkeys(goal_of(rule.head, {}) for rule in ways)
        return [whole_failure(goal, outliner) for goal in goals if not outliner.prover.matches(goal)]
    if any(map(outliner.narrator.is_users, ways)):
        return short_failure(Goal(ways[0].head.relation, (check, None, None)), outliner).children
    nodes = list({node.text: node for rule in ways for node in _lacking(rule, outliner)}.values())
    return nodes if len(nodes) <= _MOST_SHOWN + 1 else [*nodes[:_MOST_SHOWN], more(len(nodes) - _MOST_SHOWN, "step")]


def _derives(rule: Rule, check: str, outliner: Outliner) -> bool:
    """Whether the rule gives a row of one of the check's findings, or a row that becomes one."""
    columns = [column.name for column in outliner.narrator.declarations[rule.head.relation].columns]
    if "cause" not in columns and outliner.narrator.built_in_name(rule.head.relation) != "report":
        return False
    ids = (term for name, term in zip(columns, rule.head.arguments, strict=True) if name == "rule")
    return any(isinstance(term, Constant) and term.value == check for term in ids)


def _lacking(rule: Rule, outliner: Outliner) -> Iterator[Node]:
    """The first premise of which the model has no row at all, or else a row that the rule always forbids."""
    for atom in positive_atoms(rule):
        goal = goal_of(atom, {})
        any_row = Goal(goal.relation, (None,) * len(goal.cells))
        for each in (any_row, goal):
            sentence = outliner.phrases.of_absence(each)
            if sentence and not outliner.prover.matches(each):
                yield outliner.node("absent", each, sentence)
                return
    for atom in (each for each in rule.body if isinstance(each, Atom) and each.negated):
        if not any(isinstance(term, Variable) for term in atom.arguments):
            for row in outliner.prover.matches(goal_of(atom, {}))[:1]:
                if sentence := outliner.phrases.of_row(fact := Goal(atom.relation, row)):
                    yield outliner.node("blocks", fact, sentence)
