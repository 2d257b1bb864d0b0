"""What the rules decided, as a tree of scopes and constructs. rules/passes/functionalize_control_flow has the terms."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from operator import itemgetter

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation, Value


@dataclass(eq=False)
class Scope:
    """A graph, or a function to be."""

    depth: int = 0
    owner: Construct | None = None
    steps: list[Operation | Construct] = field(default_factory=list)  # in the order in which they run
    remade: list[Value] = field(default_factory=list)
    given: list[Value] = field(default_factory=list)  # to a later stage


@dataclass(eq=False)
class Construct:
    """A branch or loop to be."""

    scope: Scope
    model: Operation  # the Switch or LoopCond whose attributes it takes
    predicate: Value
    is_stateless: bool
    waits_for: list[Operation]  # of a loop: its Enters
    taken: list[Value]
    carried: list[Value]
    exits: list[tuple[Value, Value]]  # the result of an Exit, and what it is the last value of
    sides: list[Scope] = field(default_factory=list)  # of a loop: the condition and the body
    # For each used result of a Merge: which operand each scope gives, and the index of that operand.
    merged: dict[Value, dict[Scope, tuple[Value, int]]] = field(default_factory=dict)

    @property
    def is_loop(self) -> bool:
        return self.model.name == "tf_executor.LoopCond"


class Layout:
    def __init__(self, analysis: Analysis) -> None:
        self._scopes: defaultdict[str, Scope] = defaultdict(Scope)
        structured = set(analysis.members("structured_graph"))
        self.graphs = {graph: self._scopes[name] for graph, name in analysis["graph_guard"] if graph in structured}
        self.sources: dict[Value, Value] = dict(analysis["v1_source"])
        self.readers: set[Operation] = set(analysis.members("v1_reader"))
        self.inputs = {
            node: [earlier for _, earlier, port in rows if port != -2]
            for node, rows in analysis.grouped("v1_input").items()
        }
        self.reads_again = {node: dict(rows) for node, rows in analysis.grouped("v1_rereads").items()}
        self.exact_users: set[str] = set(analysis.members("needs_exact_types"))
        self.scope_of: dict[Operation, Scope] = {}

        constructs = self._read_constructs(analysis)
        self.ended = {node: constructs[name] for node, name in analysis["ends_construct"] if name in constructs}
        self._read_scopes(analysis, constructs)

    def _read_constructs(self, analysis: Analysis) -> dict[str, Construct]:
        predicates = {name: value for name, value, _ in analysis["construct_predicate"]}
        stateful, exits = set(analysis.members("stateful_construct")), analysis.grouped("v1_exit_value")
        lists = [analysis.grouped(name) for name in ("construct_waits", "construct_takes", "v1_carried")]
        constructs: dict[str, Construct] = {}
        for name, scope, _, model in analysis["placed_construct"]:
            if name in predicates:
                waits_for, taken, carried = ([member for (member,) in each.get(name, ())] for each in lists)
                is_stateless, ends = name not in stateful, [(new, last) for new, last in exits.get(name, ())]
                constructs[name] = Construct(
                    self._scopes[scope], model, predicates[name], is_stateless, waits_for, taken, carried, ends
                )
        for scope, name, _ in sorted(analysis["scope_of_construct"], key=itemgetter(2)):
            if name in constructs:
                constructs[name].sides.append(self._scopes[scope])
                self._scopes[scope].owner = constructs[name]
        for name, result, scope, value, index in analysis["v1_merged"]:
            if name in constructs:
                constructs[name].merged.setdefault(result, {})[self._scopes[scope]] = value, index
        return constructs

    def _read_scopes(self, analysis: Analysis, constructs: dict[str, Construct]) -> None:
        steps: list[tuple[int, Scope, Operation | Construct]] = []
        for node, scope, level in analysis["v1_placed"]:
            self.scope_of[node] = self._scopes[scope]
            if node.name != "tf_executor.fetch":
                steps.append((level, self._scopes[scope], node))
        for name, _, level, _ in sorted(analysis["placed_construct"], key=lambda row: row[3].location.offset):
            if name in constructs:
                steps.append((level, constructs[name].scope, constructs[name]))
        for _, scope, step in sorted(steps, key=itemgetter(0)):
            scope.steps.append(step)
        for scope, value in analysis["v1_remade"]:
            self._scopes[scope].remade.append(value)
        for scope, value in analysis["v1_scope_gives"]:
            self._scopes[scope].given.append(value)
        pending = list(self.graphs.values())
        for scope in pending:
            for side in (side for step in scope.steps if isinstance(step, Construct) for side in step.sides):
                side.depth = scope.depth + 1
                pending.append(side)
