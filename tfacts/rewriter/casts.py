"""Forwards a value to one whose type may differ."""

from __future__ import annotations

from tfacts.ir.core import Operation, Value, build
from tfacts.ir.types import are_compatible
from tfacts.rewriter.edits import insert_before


def forward_or_cast(old: Value, new: Value, anchor: Operation) -> None:
    """The ops of `tf` take any compatible type. Other users get a `tf.Cast`, which goes in front of `anchor`."""
    is_compatible, cast = are_compatible(old.type, new.type), None
    for user, index in old.uses:
        if old.type == new.type or (is_compatible and user.name.startswith("tf.")):
            user.set_operand(index, new)
            continue
        if cast is None:
            cast = build("tf.Cast", anchor.location, [new], [old.type], {"Truncate": "false"})
            insert_before(anchor, cast)
        user.set_operand(index, cast.results[0])
