"""Chooses what an explanation shows of why a row is missing."""

from __future__ import annotations

from collections.abc import Iterator

from tfacts.datalog.engine.proofs import MOST_GOALS, Goal, Miss, goal_of
from tfacts.datalog.engine.syntax import Atom
from tfacts.queries.explanations.nodes import Node, leading_cause, more
from tfacts.queries.explanations.proof_steps import Outliner
from tfacts.queries.explanations.templates import TEMPLATES

_MOST_STEPS = 6


def short_failure(goal: Goal, outliner: Outliner) -> Node:
    """The missing premises that have a phrase, and then what blocks the last of them."""
    root, misses = outliner.node("fails", goal), _misses(goal, outliner, is_whole=False)
    root.rule = misses[0].rule if misses else None
    nodes = [node for miss in misses for node in _miss_steps(miss, is_specific(goal), outliner)]
    missing = [miss.missing for miss in misses if miss.missing]
    if not nodes and missing and is_specific(goal):
        is_public = outliner.narrator.declarations[missing[0].relation].doc
        nodes += [outliner.node("fails", missing[0])] if is_public or outliner.phrases.denial(missing[0]) else []
    root.children += {node.text: node for node in nodes if node.text != root.text or node.children}.values()
    if (hidden := len(root.children) - _MOST_STEPS) > 1:
        root.children[1 : 1 + hidden] = [more(hidden, "step")]
    if not any(node.kind == "blocks" for node in root.children):
        root.children += _instead([goal, *missing][-1], outliner)
    return root


def is_specific(goal: Goal) -> bool:
    """With no column given, the closest rule is tried on any op, and what it lacks there is seldom the point."""
    return any(cell is not None for cell in goal.cells)


def _miss_steps(miss: Miss, is_telling: bool, outliner: Outliner) -> Iterator[Node]:
    """All of a user's rule is told. Unless the miss `is_telling`, a built-in rule needs a phrase for just this."""
    narrator, phrases = outliner.narrator, outliner.phrases
    is_users = narrator.is_users(miss.rule)
    if is_users:
        yield from (outliner.node("holds", each) for each in miss.matched)
    if goal := miss.missing:
        phrase = phrases.denial if is_telling and not narrator.template(goal).minor else phrases.of_absence
        if is_users or phrase(goal):
            yield outliner.node("fails", goal)
    elif blocker := _blocker(miss, outliner):
        node = outliner.short(blocker, "blocks")
        if is_users or is_telling or leading_cause(node, narrator):
            yield node
    elif is_users:
        yield _unmet(miss, outliner)


def whole_failure(goal: Goal, outliner: Outliner) -> Node:
    """Each missing premise in turn, with what its closest rule does find."""
    root = node = outliner.exact_node("fails", goal)
    misses = _misses(goal, outliner, is_whole=True)
    for miss in misses:
        node.rule = miss.rule
        node.children += (outliner.exact_node("holds", each) for each in miss.matched)
        if miss.missing is None:
            if blocker := _blocker(miss, outliner):
                node.text += f": {_unmet(miss, outliner).text}"
            node.children.append(outliner.whole(blocker, "blocks") if blocker else _unmet(miss, outliner))
            return root
        goal = miss.missing
        node.children.append(node := outliner.exact_node("fails", goal))
    if len(misses) == MOST_GOALS:
        node.children.append(Node("note", f"not followed beyond {MOST_GOALS} missing premises"))
    elif goal.relation in outliner.prover.database.program.inputs:
        node.children += _instead(goal, outliner) or [Node("note", "the model has no such fact")]
    else:
        node.children.append(Node("note", "no rule comes closer"))
    return root


def _misses(goal: Goal, outliner: Outliner, is_whole: bool) -> list[Miss]:
    built_in = outliner.narrator.analysis.ruleset.built_in
    # A graph counts as a function and as an op, but an entry point only ever selects its nodes.
    entries = outliner.prover.database["graph_entry"]
    avoided = [Goal(built_in(name), row[:2]) for name in ("enters", "selects") for row in entries]
    final = [] if is_whole else [built_in(name) for name, each in TEMPLATES.items() if each.final]
    return outliner.prover.obstacles(goal, avoided, final)


def _blocker(miss: Miss, outliner: Outliner) -> Goal | None:
    """The first row that the rule's failed negation forbids."""
    if not isinstance(miss.failed, Atom):
        return None
    goal = goal_of(miss.failed, miss.bindings)
    return Goal(goal.relation, min(outliner.prover.matches(goal)))


def _unmet(miss: Miss, outliner: Outliner) -> Node:
    return Node("fails", f"the rule needs {outliner.narrator.literal(miss.failed, miss.bindings)}")


def _instead(absent: Goal, outliner: Outliner) -> list[Node]:
    return [outliner.node("holds", row) for row in outliner.instead(absent)]
