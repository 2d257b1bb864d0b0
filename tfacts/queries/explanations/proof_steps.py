"""Chooses what an explanation shows of a proof, or of a failure."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tfacts.datalog.engine.proofs import MOST_GOALS, Goal, Miss, Prover, goal_of
from tfacts.datalog.engine.syntax import Atom, Rule
from tfacts.queries.explanations.explanation import Kind, Step
from tfacts.queries.explanations.narrator import Narrator
from tfacts.queries.explanations.templates import TEMPLATES

_MOST_MATCHES = 3
_KEPT_AT_EACH_END = 5  # A long list of steps is folded in the middle.


@dataclass
class _Node:
    kind: Kind
    goal: Goal | None = None
    text: str = ""  # If set, this replaces the goal's sentence.
    rule: Rule | None = None
    children: list[_Node] = field(default_factory=list)
    is_open: bool = False  # Whether its proof is still to be added.


class Outliner:
    """Turns a proof into steps. It does not recurse, since a proof is as deep as the model's longest chain."""

    def __init__(self, prover: Prover, narrator: Narrator, full: bool) -> None:
        self._prover = prover
        self._narrator = narrator
        self._full = full
        self._inputs = prover.database.program.inputs

    def outline(self, goal: Goal) -> list[Step]:
        rows = sorted(self._prover.matches(goal))
        shown = rows if self._full else rows[:_MOST_MATCHES]
        roots = [self._fact(Goal(goal.relation, row), is_open=True) for row in shown] or [self._failure(goal)]
        if len(rows) > len(shown):
            roots.append(_Node("note", text=f"and {len(rows) - len(shown):,} more; --full explains them all"))
        steps: list[Step] = []
        proved: set[Goal] = set()
        pending: list[tuple[_Node, int | None, frozenset[str]]] = [(root, None, frozenset()) for root in roots[::-1]]
        while pending:
            node, parent, above = pending.pop()
            if node.is_open and node.goal:
                if node.goal in proved and parent is not None:
                    node.text = f"{self._narrator.sentence(node.goal)}, as above"
                elif self._full:
                    node.children = self._direct(node.goal, is_open=True)
                else:
                    above |= {node.goal.relation}
                    node.children = self._essentials(node.goal, above, is_asked=parent is None)
                if node.children:
                    proved.add(node.goal)
            pending += ((child, len(steps), above) for child in reversed(self._folded(node.children)))
            steps.append(self._step(node, parent))
        return steps

    def _fact(self, fact: Goal, is_open: bool, kind: Kind = "holds") -> _Node:
        return _Node(kind, fact, rule=self._prover.rule(fact), is_open=is_open)

    def _direct(self, fact: Goal, is_open: bool) -> list[_Node]:
        premises = [self._fact(premise, is_open) for premise in self._prover.premises(fact)]
        return premises + [_Node("absent", goal) for goal in self._prover.absences(fact)]

    def _essentials(self, fact: Goal, above: frozenset[str], is_asked: bool) -> list[_Node]:
        """The nearest premises that are worth showing. Those of a recursive relation are listed, not nested."""
        nodes, seen = [], set()
        pending = [(premise, fact) for premise in self._to_stack(fact)]
        while pending:
            premise, conclusion = pending.pop()
            if premise in seen:
                continue
            seen.add(premise)
            name, is_repeat = self._name(premise), premise.relation in above
            is_closed = TEMPLATES[name].closed and not is_repeat
            is_shown = self._is_worth_showing(premise) or not self._name(conclusion)
            if name in TEMPLATES[self._name(conclusion)].implies:
                continue
            if is_shown and is_asked and conclusion == fact and self._is_restated(fact, premise):
                is_shown = is_closed = False
                above |= {premise.relation}
            if is_shown and not (is_repeat and TEMPLATES[name].backwards):
                nodes.append(self._fact(premise, is_open=not is_closed and not is_repeat))
            if is_repeat or not (is_shown or is_closed):
                pending += ((each, premise) for each in self._to_stack(premise))
        name = self._name(fact)
        for goal in self._prover.absences(fact):
            if is_asked or not name or TEMPLATES[self._name(goal)].absent:
                nodes.append(_Node("absent", goal, children=list(self._evidence(goal))))
        if is_asked and all(node.kind == "absent" for node in nodes):
            return self._direct(fact, is_open=False)
        return nodes

    def _to_stack(self, fact: Goal) -> list[Goal]:
        premises = self._prover.premises(fact)
        return premises if TEMPLATES[self._name(fact)].backwards else premises[::-1]

    def _name(self, goal: Goal) -> str:
        return self._narrator.built_in_name(goal.relation)

    def _relation(self, built_in_name: str) -> str:
        return self._narrator.analysis.ruleset.built_in(built_in_name)

    def _is_worth_showing(self, goal: Goal) -> bool:
        name = self._name(goal)
        is_public = self._narrator.declarations[goal.relation].doc and goal.relation not in self._inputs
        return bool(not name or TEMPLATES[name].holds or is_public)

    def _is_restated(self, fact: Goal, premise: Goal) -> bool:
        return self._narrator.sentence(fact) == self._narrator.sentence(premise)

    def _evidence(self, absent: Goal) -> Iterator[_Node]:
        for link, relation in TEMPLATES[self._name(absent)].evidence:
            for _, other in self._prover.matches(Goal(self._relation(link), (absent.cells[0], None))):
                if self._prover.matches(fact := Goal(self._relation(relation), (other,))):
                    yield self._fact(fact, is_open=False)

    def _failure(self, goal: Goal) -> _Node:
        # A graph counts as a function and as an op, but an entry point only ever selects its nodes.
        entries = self._prover.database["graph_entry"]
        avoided = [Goal(self._relation(name), row[:2]) for name in ("enters", "selects") for row in entries]
        final = [] if self._full else [self._relation(name) for name, each in TEMPLATES.items() if name and each.final]
        misses = self._prover.obstacles(goal, avoided, final)
        root = node = _Node("fails", goal)
        for miss in misses:
            node.rule = miss.rule
            if self._full or not self._name(goal):
                node.children += (self._fact(each, is_open=False) for each in miss.matched)
            if miss.missing is None:
                node.children.append(self._obstacle(node, miss))
                return root
            goal, holder = miss.missing, node if self._full else root
            node = _Node("fails", goal)
            is_last = miss is misses[-1] or (misses[-1].missing is None and miss is misses[-2])
            is_implied = self._name(goal) in TEMPLATES[self._narrator.built_in_name(miss.rule.head.relation)].implies
            if self._full or ((is_last or self._is_worth_showing(goal)) and not is_implied):
                holder.children.append(node)
        if len(misses) == MOST_GOALS:
            node.children.append(_Node("note", text=f"not followed beyond {MOST_GOALS} missing premises"))
        elif goal.relation in self._inputs:
            node.children += self._instead(goal) or [_Node("note", text="the model has no such fact")]
        elif goal.relation not in final:
            node.children.append(_Node("note", text="no rule comes closer"))
        return root

    def _instead(self, absent: Goal) -> list[_Node]:
        name = TEMPLATES[self._name(absent)].instead
        if not name or absent.cells[0] is None:
            return []
        relation = self._relation(name)
        others = (None,) * (len(self._narrator.declarations[relation].columns) - 1)
        rows = sorted(self._prover.matches(Goal(relation, (absent.cells[0], *others))))
        return [self._fact(Goal(relation, row), is_open=False) for row in rows]

    def _obstacle(self, node: _Node, miss: Miss) -> _Node:
        literal = self._narrator.literal(miss.failed, miss.bindings)
        if not isinstance(miss.failed, Atom):
            return _Node("fails", text=f"the rule needs {literal}")
        assert node.goal
        node.text = f"{self._sentence(node)}: the rule needs {literal}"
        goal = goal_of(miss.failed, miss.bindings)
        rows = self._prover.matches(goal)
        obstacle = self._fact(Goal(goal.relation, min(rows)), is_open=True, kind="blocks")
        if len(rows) > 1 and obstacle.goal:
            obstacle.text = f"{self._narrator.sentence(obstacle.goal)} (first of {len(rows):,})"
        return obstacle

    def _folded(self, nodes: Sequence[_Node]) -> Sequence[_Node]:
        hidden = len(nodes) - 2 * _KEPT_AT_EACH_END
        if self._full or hidden < 3:
            return nodes
        note = _Node("note", text=f"{hidden:,} more steps; --full shows them")
        return [*nodes[:_KEPT_AT_EACH_END], note, *nodes[-_KEPT_AT_EACH_END:]]

    def _sentence(self, node: _Node) -> str:
        if node.text or node.goal is None:
            return node.text
        return self._narrator.sentence(node.goal, holds=node.kind not in ("absent", "fails"))

    def _step(self, node: _Node, parent: int | None) -> Step:
        goal, narrator = node.goal, self._narrator
        if goal is None:
            return Step(parent, node.kind, node.text)
        is_explained = parent is None or (node.children and node.rule)
        meaning = narrator.declarations[goal.relation].doc if is_explained else ""
        cells = tuple(narrator.cells(goal).items())
        text, rule = self._sentence(node), narrator.rule(node.rule)
        return Step(parent, node.kind, text, goal.relation, cells, narrator.place(goal), rule, meaning)
