"""Moves the body of a function, graph or island out of it, with casts where the types at its edges differ."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Block, Operation, Value, build
from tfacts.ir.text.dense import format_dense
from tfacts.ir.types import are_compatible
from tfacts.rewriter.edits import insert_before, insert_constant


class Splicer:
    def __init__(self, analysis: Analysis) -> None:
        self._needs_cast = set(analysis.members("needs_exact_types"))

    def splice(self, body: Block, results: Iterable[Value], anchor: Operation) -> None:
        """Move the ops of `body` in front of `anchor`, and replace `results` by the operands of its terminator."""
        *ops, end = body
        for op in ops:
            op.detach()
            insert_before(anchor, op)
        self.forward(results, end.operands, anchor)
        end.erase()

    def forward(self, values: Iterable[Value], replacements: Iterable[Value], anchor: Operation) -> None:
        """Users that need the old type of a value get a `tf.Cast`, which goes in front of `anchor`."""
        for old, new in zip(values, replacements, strict=False):
            is_compatible, cast = are_compatible(old.type, new.type), None
            for user, index in old.uses:
                if old.type == new.type or (is_compatible and user.name not in self._needs_cast):
                    user.set_operand(index, new)
                    continue
                if cast is None:
                    cast = build("tf.Cast", anchor.location, [new], [old.type], {"Truncate": "false"})
                    insert_before(anchor, cast)
                user.set_operand(index, cast.results[0])

    def forward_to_constant(self, value: Value, elements: str, type: str) -> None:
        """The `tf.Const` goes where the value is defined."""
        anchor = value.owner.next if isinstance(value.owner, Operation) else value.owner.first
        assert anchor is not None
        self.forward([value], [insert_constant(anchor, format_dense(elements, type), type)], anchor)
