"""Handles of tables and queues. The op that makes one fixes the shapes of all that it will hold."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TypeVar

from tfacts.inference.node import Node, NotInferred
from tfacts.inference.tensors import Cell, Tensor

T = TypeVar("T")


def handle_to(node: Node, contents: Hashable) -> Tensor:
    """The first version of each op gives a reference to two strings, the container and the name."""
    is_resource = node.type.endswith("V2") or node.type.startswith("Anonymous")
    return Tensor(() if is_resource else (2,), cells=frozenset([Cell(contents, None)]))


def contents_of(handle: Tensor, kind: type[T]) -> T:
    if len(handle.cells) != 1 or not isinstance(contents := next(iter(handle.cells)).name, kind):
        raise NotInferred
    return contents
