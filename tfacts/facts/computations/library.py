"""What all the expansions of one module share: which calls are inlined, and what is known of each op."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from tfacts.facts.computations import effects, spelling
from tfacts.facts.computations.effects import has_trait
from tfacts.facts.computations.terms import Term
from tfacts.facts.numbering import Numbering
from tfacts.ir.calls import Call
from tfacts.ir.core import Block, Operation, Value
from tfacts.ir.functions import enclosing_function
from tfacts.ir.structure import FUNCTIONS, data_operands, data_results, is_terminator, kind_of, without_controls
from tfacts.support.graphs import post_order

_LEAST_INLINED, _INLINED_PER_OP = 20_000, 4


def returned(function: Operation) -> list[Value]:
    return data_operands(function.body.last) if function.body.last else []


def is_plain(function: Operation) -> bool:
    """Whether it is one block that ends by returning."""
    return len(function.regions[0]) == 1 and function.body.last is not None and is_terminator(function.body.last)


class Library:
    def __init__(self, ids: Numbering) -> None:
        self.module = ids.module
        self._symbols = ids.symbols
        self._calls: dict[Operation, list[Call]] = {}
        for op, call in ids.calls:
            self._calls.setdefault(op, []).append(call)
        self._labels: dict[Hashable, str] = {}
        self._effects: dict[Block, list[Operation]] = {}
        self._links: dict[Hashable, Term] = {}
        small = self._small_functions(ids)
        # The callees of each call, branch and loop that is inlined.
        self.inlined: dict[Operation, list[Operation]] = {
            op: [call.callee for call in calls if call.callee]
            for op, calls in self._calls.items()
            if all(call.callee in small and _can_inline(op, call) for call in calls)
        }

    def _small_functions(self, ids: Numbering) -> set[Operation]:
        """Those that stay small with all their calls inlined. One that leads to a recursion does not."""
        most = _LEAST_INLINED + _INLINED_PER_OP * len(ids.ops)
        callees: defaultdict[Operation, list[Operation]] = defaultdict(list)
        for op, call in ids.calls:
            if call.callee and (caller := enclosing_function(op)):
                callees[caller].append(call.callee)
        sizes: dict[Operation, int] = {}
        seen: set[Operation] = set()
        for start, _ in ids.named(FUNCTIONS.__contains__):
            for function in post_order(callees, start, seen):
                size = sum(1 for _ in function.walk()) + sum(sizes.get(each, most) for each in callees[function])
                sizes[function] = min(size, most)
        return {function for function, size in sizes.items() if size < most and is_plain(function)}

    def callees(self, op: Operation) -> dict[str, Operation]:
        """The functions that the op refers to and that have a body, by their names."""
        names = [call.path[0] for call in self._calls.get(op, ()) if not call.attribute]
        found = {name: self._symbols.resolve(op, [name]) for name in (*names, *spelling.referred_names(op))}
        return {name: each for name, each in found.items() if each and each.name in FUNCTIONS and each.regions[0]}

    def label(self, op: Operation) -> str:
        key = op if op.own_name is None else (op.name, id(op.shared_attributes))  # Nodes of one template are alike.
        if key not in self._labels:
            stand_ins = {name: f"function{at}" for at, name in enumerate(self.callees(op))}
            self._labels[key] = spelling.label_of(op, self.module, stand_ins)
        return self._labels[key]

    def effects(self, block: Block) -> list[Operation]:
        """The ops that are more than a function of their operands, in the order of the text."""
        if block not in self._effects:
            self._effects[block] = [
                op for op in block if op.regions or op in self._calls or effects.is_stateful(op.name)
            ]
        return self._effects[block]

    def link(self, *name: Hashable) -> Term:
        """One term for each name, which does not tell the name."""
        return self._links.setdefault(name, Term("link"))


def _can_inline(op: Operation, call: Call) -> bool:
    """A call that does not fit its callee is left as it is."""
    is_loop = kind_of(op.name) == "tf.While"
    if not call.callee or not (
        is_loop or not call.attribute or has_trait(op, "plain-call") or has_trait(op, "branches")
    ):
        return False
    results, parameters = len(data_results(op)), len(without_controls(call.callee.body.arguments))
    return (
        len(data_operands(op)) == call.operands.start + parameters
        and len(returned(call.callee)) == (1 if call.role == "condition" else results)
        and (not is_loop or results == parameters)
        and not spelling.gives_attributes(op, call)
    )
