"""An explanation while it is put together, and how it becomes a list of steps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tfacts.datalog.engine.proofs import Goal
from tfacts.datalog.engine.syntax import Rule
from tfacts.queries.explanations.explanation import Kind, Step
from tfacts.queries.explanations.narrator import Narrator
from tfacts.support.units import counted


@dataclass(eq=False)
class Node:
    kind: Kind
    text: str
    goal: Goal | None = None
    place: str = ""
    rule: Rule | None = None
    children: list[Node] = field(default_factory=list)

    def walk(self) -> Iterator[tuple[Node, Node | None]]:
        """Each node with its parent, in the order of reading. A proof is as deep as the model's longest chain."""
        pending: list[tuple[Node, Node | None]] = [(self, None)]
        while pending:
            node, parent = pending.pop()
            yield node, parent
            pending += ((child, node) for child in reversed(node.children))


def more(number: int, what: str) -> Node:
    return Node("note", f"{counted(number, f'more {what}')}; --full shows {'them' if number > 1 else 'it'}")


def leading_cause(root: Node, narrator: Narrator) -> Node | None:
    """The first step that its relation marks as a cause."""
    rows = (node for node, _ in root.walk() if node.kind in ("holds", "blocks"))
    return next((node for node in rows if node.goal and narrator.template(node.goal).cause), None)


def add_steps(steps: list[Step], roots: Sequence[Node], narrator: Narrator) -> None:
    numbers: dict[Node | None, int] = {}
    for node, parent in (each for root in roots for each in root.walk()):
        numbers[node] = len(steps)
        step = Step(numbers.get(parent), node.kind, node.text, place=node.place)
        if goal := node.goal:
            is_explained = parent is None or (node.children and node.rule)
            meaning = narrator.declarations[goal.relation].doc if is_explained else ""
            cells = tuple(narrator.cells(goal).items())
            step = step._replace(relation=goal.relation, cells=cells, rule=narrator.rule(node.rule), meaning=meaning)
        steps.append(step)
