"""Explains a fact, such as `read_only("bias")`."""

from __future__ import annotations

from tfacts.datalog.engine.proofs import Goal
from tfacts.queries.explanations.explanation import MOST_ANSWERS, Answer, Explanation, Step
from tfacts.queries.explanations.failures import is_specific, short_failure, whole_failure
from tfacts.queries.explanations.nodes import Node, add_steps, leading_cause, more
from tfacts.queries.explanations.proof_steps import Outliner


def explain_fact(goal: Goal, outliner: Outliner, full: bool) -> Explanation:
    narrator = outliner.narrator
    facts = [Goal(goal.relation, row) for row in sorted(outliner.prover.matches(goal))]
    # A short proof may walk all of the model, so even with `full` only the first rows get a cause.
    roots = [outliner.short(fact) for fact in facts[:MOST_ANSWERS]] or [short_failure(goal, outliner)]
    causes = [_cause(root, outliner) for root in roots]
    if full:
        roots = [outliner.whole(fact) for fact in facts] or [whole_failure(goal, outliner)]
    steps: list[Step] = []
    answers = []
    for root, cause in zip(roots, [*causes, *roots[len(causes) :]], strict=True):
        answers.append(Answer(len(steps), cause.text, cause.place))
        add_steps(steps, [root], narrator)
    if len(facts) > len(roots):
        add_steps(steps, [more(len(facts) - len(roots), "row")], narrator)
    count = f" for {len(facts):,} rows" if len(facts) > 1 else ""
    verdict = f"{narrator.atom(goal)} {'holds' if facts else 'does not hold'}{count}"
    return Explanation(narrator.atom(goal), len(facts), tuple(steps), tuple(answers), verdict, full)


def _cause(root: Node, outliner: Outliner) -> Node:
    """Where no step is marked as the cause: the last obstacle to a missing row, or the first premise that matters."""
    narrator = outliner.narrator
    if root.kind == "fails":
        obstacle = next((node for node in reversed(root.children) if node.kind in ("fails", "blocks")), root)
        marked = leading_cause(obstacle, narrator) if obstacle.kind == "blocks" else None
        return marked or (obstacle if root.goal and is_specific(root.goal) else root)
    premises = (node for node in root.children if node.goal and not narrator.template(node.goal).minor)
    return leading_cause(root, narrator) or next(premises, root)
