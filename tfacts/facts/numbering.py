"""Gives ops, blocks and values the numbers that stand for them in facts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property, wraps
from itertools import chain, count
from typing import TypeAlias, TypeVar
from weakref import WeakKeyDictionary

from tfacts.ir.calls import Call, calls, may_call
from tfacts.ir.core import Attributes, Block, Module, Operation, Value
from tfacts.ir.symbols import Symbols
from tfacts.ir.types import CONTROLS

T = TypeVar("T")
Row: TypeAlias = tuple[int | str, ...]
LARGEST_NUMBER = 2**31 - 1  # that every build of Soufflé can hold


class Numbering:
    """Each kind is numbered from 0 in the order of the text. The module must not change while this is in use."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.ops = dict(zip(module.root.walk(), count()))
        self.symbols = Symbols()

    @cached_property
    def blocks(self) -> dict[Block, int]:
        return dict(zip([block for op in self.ops for region in op.regions for block in region], count()))

    @cached_property
    def values(self) -> dict[Value, int]:
        """Without control values."""
        values: list[Value] = []
        for op in self.ops:
            values += op.results
            for region in op.regions:
                for block in region:
                    values += block.arguments
        return dict(zip([value for value in values if value.type not in CONTROLS], count()))

    @cached_property
    def types(self) -> Collection[str]:
        return dict.fromkeys([value.type for value in self.values])

    @cached_property
    def attributes(self) -> dict[int, Attributes]:
        """Of the ops that have any."""
        return {number: op.attributes for op, number in self.ops.items() if op.attributes}

    @cached_property
    def attribute_names(self) -> Collection[str]:
        return set().union(*self.attributes.values())

    @cached_property
    def calls(self) -> list[tuple[Operation, Call]]:
        defined = {name for module in self.by_name["builtin.module"] for name in self.symbols.table(module)}
        callers = self.named(lambda name: may_call(name, defined))
        return [(op, call) for op, _ in callers for call in calls(op, self.symbols)]

    @cached_property
    def by_name(self) -> dict[str, dict[Operation, int]]:
        groups: defaultdict[str, dict[Operation, int]] = defaultdict(dict)
        for op, number in self.ops.items():
            groups[op.name][op] = number
        return dict(groups)

    def named(self, is_wanted: Callable[[str], object]) -> Iterator[tuple[Operation, int]]:
        return chain.from_iterable(group.items() for name, group in self.by_name.items() if is_wanted(name))


Table: TypeAlias = Callable[[Numbering], Iterable[Row]]


def clamped(number: int) -> int:
    return max(-LARGEST_NUMBER, min(number, LARGEST_NUMBER))


def shared(compute: Callable[[Numbering], T]) -> Callable[[Numbering], T]:
    """Compute once for each numbering what several tables need. The result must not refer to the numbering."""
    results: WeakKeyDictionary[Numbering, T] = WeakKeyDictionary()

    @wraps(compute)
    def get(ids: Numbering) -> T:
        if ids not in results:
            results[ids] = compute(ids)
        return results[ids]

    return get
