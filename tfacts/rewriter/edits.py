"""Edits that passes share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from tfacts.ir.attributes import rename_symbols
from tfacts.ir.core import Operation


def insert_before(anchor: Operation, op: Operation) -> None:
    assert anchor.block is not None
    anchor.block.insert(op, before=anchor)


def insert_after(anchor: Operation, op: Operation) -> None:
    assert anchor.block is not None
    anchor.block.insert(op, before=anchor.next)


def repoint(users: Iterable[Operation], renaming: Mapping[str, str]) -> None:
    """Make the symbol references of some ops follow a renaming."""
    for user in users:
        user.attributes = {name: rename_symbols(text, renaming) for name, text in user.attributes.items()}
