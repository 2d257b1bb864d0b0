"""Gives ops, blocks and values the numbers that stand for them in facts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeAlias

from tfacts.ir.calls import Call, calls, may_call
from tfacts.ir.core import Block, Module, Operation, Value
from tfacts.ir.symbols import Symbols
from tfacts.ir.types import CONTROLS

Row: TypeAlias = tuple[int | str, ...]


class Numbering:
    """Each kind is numbered from 0 in the order of the text. The module must not change while this is in use."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.ops = {op: number for number, op in enumerate(module.root.walk())}
        self.symbols = Symbols()

    @cached_property
    def blocks(self) -> dict[Block, int]:
        blocks = (block for op in self.ops for region in op.regions for block in region)
        return {block: number for number, block in enumerate(blocks)}

    @cached_property
    def values(self) -> dict[Value, int]:
        """Without control values."""
        values: list[Value] = []
        for op in self.ops:
            values += op.results
            for region in op.regions:
                values += (argument for block in region for argument in block.arguments)
        return {value: number for number, value in enumerate(v for v in values if v.type not in CONTROLS)}

    @cached_property
    def calls(self) -> list[tuple[Operation, Call]]:
        return [(op, call) for op, _ in self.named(may_call) for call in calls(op, self.symbols)]

    @cached_property
    def by_name(self) -> dict[str, list[tuple[Operation, int]]]:
        groups: dict[str, list[tuple[Operation, int]]] = {}
        for op, number in self.ops.items():
            groups.setdefault(op.name, []).append((op, number))
        return groups

    def named(self, is_wanted: Callable[[str], object]) -> Iterator[tuple[Operation, int]]:
        for name, group in self.by_name.items():
            if is_wanted(name):
                yield from group


Table: TypeAlias = Callable[[Numbering], Iterable[Row]]
