"""Chooses what an explanation shows of a proof."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.engine import Database
from tfacts.datalog.engine.proofs import Goal, Prover
from tfacts.ir.core import Operation
from tfacts.ir.functions import enclosing_function
from tfacts.queries.explanations.explanation import Kind
from tfacts.queries.explanations.names import function_name, is_wrapper
from tfacts.queries.explanations.narrator import Narrator
from tfacts.queries.explanations.nodes import Node, more
from tfacts.queries.explanations.phrases import Phrases, Sentence

_KEPT_AT_EACH_END = 3  # A long list of steps or calls is folded in the middle.
_DEEPEST = 3


class Outliner:
    """Turns a row into a tree of steps. The analysis must keep proofs."""

    def __init__(self, analysis: Analysis) -> None:
        assert isinstance(analysis.database, Database)
        self.prover = Prover(analysis.database)
        self.narrator = Narrator(analysis)
        self.phrases = Phrases(self.prover, self.narrator)
        self._proved: set[Goal] = set()

    def node(self, kind: Kind, goal: Goal, sentence: Sentence | None = None) -> Node:
        """One step, without its proof."""
        holds = kind in ("holds", "blocks")
        text, entity, _ = sentence or self.phrases.always(goal, holds)
        place = "" if entity is None else self.narrator.names.place(entity)
        return Node(kind, text, goal, place, self.prover.rule(goal) if holds else None)

    def exact_node(self, kind: Kind, goal: Goal) -> Node:
        """As `node`, but a row without a phrase is written as in a rule."""
        holds = kind in ("holds", "blocks")
        sentence = self.phrases.of_row(goal) if holds else self.phrases.of_absence(goal)
        text = sentence.text if sentence else "no " * (not holds) + self.narrator.atom(goal)
        return Node(kind, text, goal, self.narrator.place(goal), self.prover.rule(goal) if holds else None)

    def whole(self, fact: Goal, kind: Kind = "holds") -> Node:
        """The row with every step of its proof. A row is proved once, however many explanations need it."""
        root = self.exact_node(kind, fact)
        for node, parent in root.walk():
            if node.goal is None or node.kind == "absent":
                continue
            if node.goal in self._proved and parent:
                node.text += ", as above"
                continue
            node.children += (self.exact_node("holds", each) for each in self.prover.premises(node.goal))
            node.children += (self.exact_node("absent", each) for each in self.prover.absences(node.goal))
            if node.children:
                self._proved.add(node.goal)
        return root

    def short(self, fact: Goal, kind: Kind = "holds", sentence: Sentence | None = None) -> Node:
        """The row with the few steps that show it."""
        sentence = sentence or self.phrases.always(fact, holds=True)
        told = {sentence.text}
        root = self._told(fact, sentence, told)
        root.kind = kind
        root.children += self._steps(fact, told, frozenset(), depth=1)
        if not root.children:  # Then even the minor premises say something.
            premises = [each for each in self.prover.premises(fact) if self.narrator.template(each).holds]
            premises += self.instead(fact)
            root.children += (node for each in premises if (node := self.node("holds", each)).text not in told)
            absences = self.prover.absences(fact)
            root.children += (self.node("absent", each) for each in absences if self.phrases.denial(each))
        return root

    def instead(self, goal: Goal) -> list[Goal]:
        """A row to show in place of a proof."""
        name = self.narrator.template(goal).instead
        if not name or goal.cells[0] is None:
            return []
        relation = self.narrator.analysis.ruleset.built_in(name)
        others = (None,) * (len(self.narrator.declarations[relation].columns) - 1)
        rows = sorted(self.prover.matches(Goal(relation, (goal.cells[0], *others))))
        return [Goal(relation, row) for row in rows[:1]]

    def _told(self, fact: Goal, sentence: Sentence, told: set[str]) -> Node:
        node = self.node("holds", fact, sentence)
        if sentence.names_entry and (route := self._route(fact, sentence.entity)) and route not in told:
            told.add(route)
            node.children.append(Node("holds", route))
        return node

    def _steps(self, fact: Goal, told: set[str], above: frozenset[str], depth: int) -> list[Node]:
        above |= {fact.relation}
        found = list(self._essentials(fact, told, above))
        hidden = len(found) - 2 * _KEPT_AT_EACH_END
        if hidden > 1:
            del found[_KEPT_AT_EACH_END:-_KEPT_AT_EACH_END]
        nodes = []
        for kind, goal, sentence in found:
            if kind == "absent":
                nodes.append(self.node(kind, goal, sentence))
                nodes[-1].children += self._evidence(goal)
                for row in self.instead(goal):
                    other = self.short(row)
                    nodes[-1].children += other.children if other.text in told else [other]
                continue
            nodes.append(self._told(goal, sentence, told))
            is_open = self.narrator.template(goal).open or not self.narrator.built_in_name(goal.relation)
            if is_open and goal.relation not in above and depth < _DEEPEST:
                nodes[-1].children += self._steps(goal, told, above, depth + 1)
        if hidden > 1:
            nodes.insert(_KEPT_AT_EACH_END, more(hidden, "step"))
        return nodes

    def _essentials(self, fact: Goal, told: set[str], above: frozenset[str]) -> Iterator[tuple[Kind, Goal, Sentence]]:
        """The nearest premises that say something new. Those of a recursive relation are listed, not nested."""
        seen = set()
        pending = self._to_stack(fact)
        while pending:
            kind, goal, is_users = pending.pop()
            template = self.narrator.template(goal)
            if goal in seen or (template.minor and kind == "holds" and not is_users):
                continue
            seen.add(goal)
            if is_users:
                sentence: Sentence | None = self.phrases.always(goal, holds=kind == "holds")
            else:
                sentence = self.phrases.of_row(goal) if kind == "holds" else self.phrases.of_absence(goal)
            is_repeat = goal.relation in above
            # Ops without names read alike, so a step of a chain is told even if its words were.
            is_new = sentence and (sentence.text not in told or template.link)
            if sentence and is_new and not is_repeat:
                told.add(sentence.text)
                yield kind, goal, sentence
            if kind == "holds" and (is_repeat or not sentence or (template.open and not is_new)):
                pending += self._to_stack(goal)

    def _to_stack(self, fact: Goal) -> list[tuple[Kind, Goal, bool]]:
        is_users = self.narrator.is_users(self.prover.rule(fact))
        premises = self.prover.premises(fact)
        absences: list[tuple[Kind, Goal, bool]] = [("absent", each, is_users) for each in self.prover.absences(fact)]
        in_order = premises if self.narrator.template(fact).backwards else premises[::-1]
        return [*absences[::-1], *(("holds", each, is_users) for each in in_order)]

    def _evidence(self, absent: Goal) -> Iterator[Node]:
        built_in = self.narrator.analysis.ruleset.built_in
        for link, relation in self.narrator.template(absent).evidence:
            for _, other in self.prover.matches(Goal(built_in(link), (absent.cells[0], None)))[:_KEPT_AT_EACH_END]:
                if self.prover.matches(fact := Goal(built_in(relation), (other,))):
                    yield self.node("holds", fact)

    def _route(self, fact: Goal, target: Any) -> str:
        """The calls by which the row's proof comes to the op, in one line."""
        if not isinstance(target, Operation):
            return ""
        callers: dict[Operation | None, Operation] = {}
        for row in self.phrases.proof_rows(fact):
            if column := self.narrator.template(row).callee:
                entities = self.narrator.entities(row)
                callee = entities[column]
                callers.setdefault(callee if isinstance(callee, Operation) else callee.owner.owner, entities["op"])
        functions, function = [], enclosing_function(target)
        while function is not None and function in callers:
            functions.append(function)
            function = enclosing_function(callers.pop(function))
        names = [function_name(each) for each in reversed(functions) if not is_wrapper(each)]
        if (hidden := len(names) - 2 * _KEPT_AT_EACH_END) > 1:
            names[_KEPT_AT_EACH_END:-_KEPT_AT_EACH_END] = [f"({hidden:,} more)"]
        return f"by calling {' -> '.join(names)}" if names else ""
