"""Chooses what an explanation shows of why a row is missing."""

from __future__ import annotations

from tfacts.datalog.engine.proofs import MOST_GOALS, Goal, Miss, goal_of
from tfacts.datalog.engine.syntax import Atom
from tfacts.queries.explanations.nodes import Node, leading_cause, more
from tfacts.queries.explanations.proof_steps import Outliner
from tfacts.queries.explanations.templates import TEMPLATES

_MOST_STEPS = 6


def short_failure(goal: Goal, outliner: Outliner) -> Node:
    """The missing premises that have a phrase, and then what blocks the last of them."""
    narrator, phrases, root = outliner.narrator, outliner.phrases, outliner.node("fails", goal)
    misses = _misses(goal, outliner, is_whole=False)
    root.rule = misses[0].rule if misses else None
    # With no column given, the closest rule is tried on any op, and what it lacks there is seldom the point.
    is_specific = any(cell is not None for cell in goal.cells)
    for miss in misses:
        is_users = narrator.is_users(miss.rule)
        if is_users:
            root.children += (outliner.node("holds", each) for each in miss.matched)
        if miss.missing:
            goal = miss.missing
            is_plain = not is_specific or narrator.template(goal).minor
            if is_users or (phrases.of_absence(goal) if is_plain else phrases.denial(goal)):
                root.children.append(outliner.node("fails", goal))
        elif blocker := _blocker(miss, outliner):
            node = outliner.short(blocker, "blocks")
            if is_users or is_specific or leading_cause(node, narrator):
                root.children.append(node)
        elif is_users:
            root.children.append(_unmet(miss, outliner))
    first = misses[0].missing if misses else None
    if (
        is_specific
        and not root.children
        and first
        and (narrator.declarations[first.relation].doc or phrases.denial(first))
    ):
        root.children.append(outliner.node("fails", first))
    root.children = list(
        {node.text: node for node in root.children if node.text != root.text or node.children}.values()
    )
    if (hidden := len(root.children) - _MOST_STEPS) > 1:
        root.children[1 : 1 + hidden] = [more(hidden, "step")]
    if not root.children or root.children[-1].kind != "blocks":
        root.children += _instead(goal, outliner)
    return root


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
