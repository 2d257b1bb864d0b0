"""Gives ops, blocks and values the numbers that stand for them in facts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property, wraps
from itertools import chain, count
from operator import itemgetter
from typing import NamedTuple, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

from tfacts.ir.calls import Call, calls, may_call
from tfacts.ir.core import Attributes, Block, Module, Operation, Value
from tfacts.ir.symbols import Symbols
from tfacts.ir.types import CONTROLS
from tfacts.support.columns import ByColumn

T = TypeVar("T")
Row: TypeAlias = tuple[int | str, ...]
LARGEST_NUMBER = 2**31 - 1  # that every build of Soufflé can hold


class Alike(NamedTuple):
    """Ops of one name that share their attributes. A node's own name is not among those."""

    first: Operation
    attributes: Attributes
    numbers: list[int]


class Numbering:
    """Each kind is numbered from 0 in the order of the text. The module must not change while this is in use."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.op_list = list(module.root.walk())
        self.ops = dict(zip(self.op_list, count()))
        self.symbols = Symbols()

    def of_each_op(self, cells: Iterable[int | str]) -> ByColumn:
        """Rows of each op's number and its cell."""
        return ByColumn(list(self.ops.values()), list(cells))

    @cached_property
    def owners(self) -> dict[Operation, int]:
        """The ops that have regions."""
        return {op: number for op, number in self.ops.items() if op.regions}

    @cached_property
    def blocks(self) -> dict[Block, int]:
        return dict(zip([block for op in self.owners for region in op.regions for block in region], count()))

    @cached_property
    def values(self) -> dict[Value, int]:
        """Without control values."""
        values: list[Value] = []
        for op in self.op_list:
            values += op.results
            if op.regions:
                values += [value for region in op.regions for block in region for value in block.arguments]
        return dict(zip([value for value in values if value.type not in CONTROLS], self._numbers(), strict=False))

    def _numbers(self) -> Iterator[int]:
        """From 0. Those of the ops are used again, since each number is an object."""
        return chain(self.ops.values(), count(len(self.ops)))

    @cached_property
    def types(self) -> Collection[str]:
        return dict.fromkeys([value.type for value in self.values])

    @cached_property
    def alike(self) -> list[Alike]:
        """What depends only on an op's name and attributes is worked out once for each of these."""
        groups: list[Alike] = []
        for ops in self.by_name.values():
            of_name: dict[int, Alike] = {}
            for op, number in ops.items():
                if group := of_name.get(id(op.shared_attributes)):
                    group.numbers.append(number)
                else:
                    of_name[id(op.shared_attributes)] = Alike(op, op.shared_attributes, [number])
            groups += of_name.values()
        return groups

    @cached_property
    def _holders(self) -> dict[str, list[Alike]]:
        holders: defaultdict[str, list[Alike]] = defaultdict(list)
        for group in self.alike:
            for name in group.attributes:
                holders[name].append(group)
        return holders

    def holding(self, attribute: str) -> Sequence[Alike]:
        return self._holders.get(attribute, ())

    def texts(self, attribute: str) -> Collection[str]:
        """Each text that the attribute has."""
        return dict.fromkeys([group.attributes[attribute] for group in self.holding(attribute)])

    def decoded(self, attribute: str, decode: Callable[[str], T | None]) -> list[tuple[int, T]]:
        """Each op that has the attribute, in order, with what `decode` makes of its text unless that is None."""
        found = {text: decode(text) for text in self.texts(attribute)}
        pairs = [
            (number, each)
            for group in self.holding(attribute)
            if (each := found[group.attributes[attribute]]) is not None
            for number in group.numbers
        ]
        return sorted(pairs, key=itemgetter(0))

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
