"""Names values and blocks as MLIR's printer does."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from tfacts.ir.attributes import as_sizes
from tfacts.ir.core import Block, Operation, Region, Value
from tfacts.ir.text.syntax import SyntaxOf, ValueNames
from tfacts.ops import group_sizes, lookup

_NOT_IN_A_NAME = re.compile(rb"[^A-Za-z0-9$._-]")


class Names:
    """A region is named after the whole of the region around it, and sibling regions reuse names.

    The generic form has only numbers, each used once.
    """

    def __init__(self, root: Operation, syntax_of: SyntaxOf, generic: bool) -> None:
        self._generic = generic
        self.values: dict[Value, str] = {}
        self.results: dict[Operation, str] = {}  # the text in front of ` = `, if there are several
        self.blocks: dict[Block, str] = {}
        self._syntax_of = syntax_of
        self._taken: set[str] = set()
        self._taken_here: list[str] = []
        self._value = self._argument = self._conflict = 0
        self._namers: dict[str, Callable[[Operation], ValueNames] | None] = {}
        for region in root.regions:
            self._name_region(root, region, (0, 0, 0))

    def _name_region(self, owner: Operation, region: Region, counters: tuple[int, int, int]) -> None:
        if not self._generic:
            self._value, self._argument, self._conflict = counters
        taken: list[str] = []
        self._taken_here = taken
        syntax = self._syntax_of(owner.name)
        for value, name in syntax.argument_names(owner) if syntax and syntax.argument_names else ():
            self.values[value] = self._unique(name)
        parents = []
        for index, block in enumerate(region):
            self.blocks[block] = f"^bb{index}"
            if block.arguments:
                self._name_arguments(block, is_entry=index == 0)
            for op in block:
                if op.results:
                    self._name_results(op)
                if op.regions:
                    parents.append(op)
        counters = self._value, self._argument, self._conflict
        for op in reversed(parents):
            for inner in reversed(op.regions):
                self._name_region(op, inner, counters)
        self._taken.difference_update(taken)

    def _name_arguments(self, block: Block, is_entry: bool) -> None:
        for argument in block.arguments:
            if argument not in self.values:
                self.values[argument] = self._unique(f"arg{self._argument}") if is_entry else self._number()
                self._argument += is_entry

    def _name_results(self, op: Operation) -> None:
        if op.name not in self._namers:
            self._namers[op.name] = None if self._generic else _namer(op.name, self._syntax_of)
        namer, results = self._namers[op.name], op.results
        if namer is None and len(results) == 1:
            self.values[results[0]] = f"%{self._value}"
            self._value += 1
            return
        starts = {}
        for value, wish in namer(op) if namer else ():
            self.values[value] = starts[value.index] = self._unique(wish)
        if len(starts) == len(results):
            self.results[op] = ", ".join(starts.values())
            return
        if 0 not in starts:
            starts = {0: self._number(), **starts}
        groups, end = [], len(results)
        for start, name in reversed(starts.items()):
            if end - start == 1:
                self.values[results[start]] = name
                groups.append(name)
            else:
                self.values.update((results[index], f"{name}#{index - start}") for index in range(start, end))
                groups.append(f"{name}:{end - start}")
            end = start
        if len(results) > 1:
            self.results[op] = ", ".join(reversed(groups))

    def _number(self) -> str:
        self._value += 1
        return f"%{self._value - 1}"

    def _unique(self, wish: str) -> str:
        if not wish:
            return self._number()
        name = base = wish if wish.isascii() and wish.isidentifier() else _sanitize(wish)
        while name in self._taken:
            name = f"{base}_{self._conflict}"
            self._conflict += 1
        self._taken.add(name)
        self._taken_here.append(name)
        return f"%{name}"


def _sanitize(name: str) -> str:
    data = name.replace(" ", "_").encode("utf-8", "surrogateescape")
    clean = _NOT_IN_A_NAME.sub(lambda match: b"%X" % match[0][0], data).decode("ascii")
    return f"_{clean}" if clean[0].isdigit() else clean


def _namer(name: str, syntax_of: SyntaxOf) -> Callable[[Operation], ValueNames] | None:
    """The function that names an op's results, or None if they are only numbered."""
    syntax, info = syntax_of(name), lookup(name)
    if syntax and syntax.result_names:
        return syntax.result_names
    if name == "tf.Const":
        return lambda op: [(op.results[0], "cst")]
    return _signature_names if info and info.names_results else None


def _signature_names(op: Operation) -> ValueNames:
    """An op with several groups of results names each after its place in the signature."""
    starts = _group_starts(op.name, len(op.results), op.attributes.get("resultSegmentSizes"))
    return [(op.results[start], name) for start, name in starts]


@lru_cache(maxsize=4096)
def _group_starts(name: str, count: int, stated_sizes: str | None) -> list[tuple[int, str]]:
    groups = info.results if (info := lookup(name)) else ()
    starts, start = [], 0
    for group, size in zip(groups, group_sizes(groups, count, as_sizes(stated_sizes)) or (), strict=False):
        if size:
            starts.append((start, group.name))
        start += size
    return starts
