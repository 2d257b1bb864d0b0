"""Unfolds ops into terms, from the results back."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from tfacts.facts.computations import effects, spelling
from tfacts.facts.computations.effects import has_trait
from tfacts.facts.computations.inlining import inline
from tfacts.facts.computations.library import Library
from tfacts.facts.computations.terms import Budget, Frame, Key, Lazy, Slot, Term, literal
from tfacts.ir.attributes import as_string
from tfacts.ir.core import Block, Operation, Value
from tfacts.ir.graph_nodes import ANONYMOUS, name_of
from tfacts.ir.structure import (
    ISOLATED,
    control_operands,
    data_operands,
    data_results,
    is_graph,
    kind_of,
    without_controls,
)
from tfacts.ir.types import CONTROLS, is_reference


class Expansion:
    """A term is empty until `finish`, so that nothing recurses and cycles need no care."""

    def __init__(self, library: Library, budget: Budget, *, restores: bool = False) -> None:
        self._restores = restores  # whether it reads the model's checkpoint
        self._library = library
        self._budget = budget
        self._pending: list[Callable[[], None]] = []
        self._functions: dict[Operation, Term] = {}
        self.strays: list[Term] = []

    def term(self, frame: Frame, key: Key) -> Term:
        """Of a value, of a block, or of an op's having run."""
        if key in frame.terms:
            return frame.terms[key]
        owner = key.owner if isinstance(key, Value) else None
        if isinstance(key, Value) and isinstance(owner, Operation) and self._stands_for(key, owner):
            return self.term(frame, owner)
        term = frame.terms[key] = Term()
        self._budget.spend()
        if isinstance(key, Value):
            self._pending.append(partial(self._fill_value, frame, key, term))
        elif isinstance(key, Block):
            self._pending.append(partial(self._fill_block, frame, key, term))
        else:
            self._pending.append(partial(self._fill_op, frame, key, term))
        return term

    def finish(self) -> None:
        while self._pending:
            self._pending.pop()()

    def enter(self, function: Operation, frame: Frame, arguments: Sequence[Lazy]) -> Term:
        """Bind the parameters, and give the term for the function's having run."""
        for parameter, argument in zip(without_controls(function.body.arguments), arguments, strict=True):
            frame.terms[parameter] = copy = Term()
            self._pending.append(partial(_copy, copy, argument))
        self._budget.spend(len(arguments))
        return Term(waits=[*frame.start, *self.ending(frame, function.body)])

    def _stands_for(self, value: Value, op: Operation) -> bool:
        if value.type in CONTROLS:
            return True
        is_alone = len(op.results) == 1 or (len(op.results) == 2 and op.results[1].type in CONTROLS)
        return is_alone and op not in self._library.inlined and kind_of(op.name) not in ("tf.IdentityN", "tf.RestoreV2")

    def _terms(self, frame: Frame, keys: Sequence[Key]) -> list[Term]:
        return [self.term(frame, each) for each in keys]

    def ending(self, frame: Frame, block: Block) -> list[Term]:
        """What must have run when the block ends."""
        ops = self._library.effects(block)
        if not is_graph(block):
            self._budget.spend(len(ops))
            frame.previous.update(zip(ops[1:], ops, strict=False))
            return self._terms(frame, ops[-1:])
        if block.last is None or not block.last.operands:
            return self._terms(frame, list(block)[:-1])  # It fetches nothing, and runs whole.
        self.strays += self._terms(frame, [op for op in ops if effects.has_effect(op.name)])
        return self._terms(frame, control_operands(block.last))

    def _fill_block(self, frame: Frame, block: Block, term: Term) -> None:
        term.label, term.loops_from = f"block of {len(block.arguments)}", 0
        term.operands = self._terms(frame, [block.last] if block.last else [])
        term.waits = self.ending(frame, block)

    def _fill_value(self, frame: Frame, value: Value, term: Term) -> None:
        op = value.owner
        if isinstance(op, Block):
            if value.type not in CONTROLS:
                term.label, term.operands = f"argument {value.index}", [self.term(frame, op)]
        elif op in self._library.inlined:
            term.waits = [self.term(frame, op)]
            term.operands = [self._inline(frame, op)[value.index]()]
        elif kind_of(op.name) == "tf.IdentityN" and value.index < len(data_operands(op)):
            term.operands, term.waits = [self.term(frame, op.operands[value.index])], [self.term(frame, op)]
        elif kind_of(op.name) == "tf.RestoreV2" and self._restores:
            term.operands = [literal("stored", Slot("stored", "", value))]
        else:
            term.label, term.operands = spelling.result_label(value, op), [self.term(frame, op)]

    def _fill_op(self, frame: Frame, op: Operation, term: Term) -> None:
        if op in self._library.inlined:
            self._inline(frame, op)
            return
        kind, data = kind_of(op.name), data_operands(op)
        term.waits = self.waits(frame, op)
        if kind in ("tf.NoOp", "tf.IdentityN"):
            term.waits += self._terms(frame, data)
        elif kind in ("tf.Identity", "tf.PlaceholderWithDefault") and len(data) == 1 and not is_reference(data[0].type):
            term.operands = self._terms(frame, data)
        elif kind in ("tf.Const", "arith.constant") and op.results and not data:
            term.operands = [spelling.constant_term(op, self._library.module)]
        elif effects.names_state(op) and not data:
            term.operands = [self._handle(op)]
        else:
            if kind == "tf.Assert":  # The rest is its message.
                term.waits += self._terms(frame, [each for each in data[1:] if "string" not in each.type])
                data = data[:1]
            term.op, term.label = op, self._library.label(op)
            term.operands = [*self._terms(frame, data), *self._context(frame, op)]
            term.waits += frame.start
            term.loops_from = 0 if has_trait(op, "next-iteration") else None
            if any(map(effects.is_handle, op.results)) and not any(map(effects.is_handle, data)):
                term.state = self._state(op)
                term.operands.append(self._library.link("state", term.state))

    def waits(self, frame: Frame, op: Operation) -> list[Term]:
        return self._terms(frame, [*control_operands(op), *filter(None, [frame.previous.get(op)])])

    def _context(self, frame: Frame, op: Operation) -> list[Term]:
        """All but its operands that an op depends on."""
        keys: list[Key] = [*op.successors, *(block for region in op.regions for block in region)]
        if op.name == "tf_executor.NextIteration.Source":
            keys += [user for user, _ in op.results[1].uses]
        if op.block and (owner := op.block.owner) and (owner.name not in ISOLATED or op.block is not owner.body):
            keys.append(op.block)
        context = [*self._terms(frame, keys), *map(self._function, self._library.callees(op).values()), *frame.scope]
        if effects.names_state(op):
            return [*context, self._handle(op)]
        for attribute in spelling.linking_attributes(op):
            if (text := as_string(op.attributes.get(attribute))) and text != ANONYMOUS:
                context.append(self._library.link(attribute, text))
        return context

    @staticmethod
    def _state(op: Operation) -> Hashable:
        """Two handles that may name one resource have the same."""
        name = as_string(op.attributes.get("shared_name"))
        if name and name != ANONYMOUS:
            return name
        return (effects.names_state(op) and name_of(op)) or op

    def _handle(self, op: Operation) -> Term:
        name = state if isinstance(state := self._state(op), str) else ""
        term = literal(kind_of(op.name), Slot("state", name, op.results[0], self._library.label(op)))
        term.state = state
        return term

    def _function(self, function: Operation) -> Term:
        """A function that is not inlined. Its arguments go by their positions."""
        if function not in self._functions:
            self._functions[function] = term = Term("function")
            self._pending.append(partial(self._fill_function, function, term))
        return self._functions[function]

    def _fill_function(self, function: Operation, term: Term) -> None:
        term.operands, term.loops_from = [self.term(Frame([term]), function.body)], 0
        term.label = f"function, compiled: {spelling.is_compiled(function)}"

    def _inline(self, frame: Frame, op: Operation) -> list[Lazy]:
        """Fill the op's term, and give its results."""
        if op not in frame.results:
            self.term(frame, op).waits, frame.results[op] = inline(self, frame, op, self._library.inlined[op])
            # TensorFlow prunes what a partitioned call does not need. Any other may run it, and fail there.
            if has_trait(op, "partitioned-call"):
                self.strays += self._terms(frame, [each for each in data_operands(op) if _is_effect(each)])
            else:
                self.strays += self._terms(frame, [*data_operands(op), *data_results(op)])
        return frame.results[op]


def _copy(copy: Term, original: Lazy) -> None:
    copy.operands = [original()]


def _is_effect(value: Value) -> bool:
    return isinstance(value.owner, Operation) and effects.has_effect(value.owner.name)
