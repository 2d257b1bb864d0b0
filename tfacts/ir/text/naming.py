"""Names values and blocks as MLIR's printer does."""

from __future__ import annotations

import re
from typing import NamedTuple

from tfacts.ir.attributes import as_sizes
from tfacts.ir.core import Block, Operation, Region, Value
from tfacts.ir.text.syntax import SyntaxTable, ValueNames
from tfacts.ops import group_sizes, lookup

_NOT_IN_A_NAME = re.compile(rb"[^A-Za-z0-9$._-]")


class _Counters(NamedTuple):
    value: int = 0
    argument: int = 0
    conflict: int = 0


class Names:
    """A region is named after the whole of the region around it, and sibling regions reuse names.

    The generic form has only numbers, each used once.
    """

    def __init__(self, root: Operation, syntax: SyntaxTable, generic: bool) -> None:
        self._generic = generic
        self.values: dict[Value, str] = {}
        self.results: dict[Operation, str] = {}  # the text in front of ` = `
        self.blocks: dict[Block, str] = {}
        self._syntax = syntax
        self._taken: set[str] = set()
        self._taken_here: list[str] = []
        self._value = self._argument = self._conflict = 0
        for region in root.regions:
            self._name_region(root, region, _Counters())

    def _name_region(self, owner: Operation, region: Region, counters: _Counters) -> None:
        if not self._generic:
            self._value, self._argument, self._conflict = counters
        taken: list[str] = []
        self._taken_here = taken
        syntax = self._syntax.of(owner.name)
        for value, name in syntax.argument_names(owner) if syntax and syntax.argument_names else ():
            self.values[value] = self._unique(name)
        parents = []
        for index, block in enumerate(region):
            self.blocks[block] = f"^bb{index}"
            self._name_arguments(block, is_entry=index == 0)
            for op in block:
                if op.results:
                    self._name_results(op)
                if op.regions:
                    parents.append(op)
        counters = _Counters(self._value, self._argument, self._conflict)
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
        syntax = self._syntax.of(op.name)
        named = () if self._generic else ((syntax and syntax.result_names) or _signature_names)(op)
        starts = {value.index: self._unique(name) for value, name in named}
        if 0 not in starts:
            starts = {0: self._number(), **starts}
        if len(op.results) == 1:
            self.values[op.results[0]] = self.results[op] = starts[0]
            return
        groups = []
        for (start, name), end in zip(starts.items(), [*list(starts)[1:], len(op.results)], strict=True):
            for value in op.results[start:end]:
                self.values[value] = name if end - start == 1 else f"{name}#{value.index - start}"
            groups.append(name if end - start == 1 else f"{name}:{end - start}")
        self.results[op] = ", ".join(groups)

    def _number(self) -> str:
        self._value += 1
        return f"%{self._value - 1}"

    def _unique(self, wish: str) -> str:
        if not wish:
            return self._number()
        name = base = _sanitize(wish)
        while name in self._taken:
            name = f"{base}_{self._conflict}"
            self._conflict += 1
        self._taken.add(name)
        self._taken_here.append(name)
        return f"%{name}"


def _sanitize(name: str) -> str:
    if name.isascii() and name.isidentifier():
        return name
    data = name.replace(" ", "_").encode("utf-8", "surrogateescape")
    clean = _NOT_IN_A_NAME.sub(lambda match: b"%X" % match[0][0], data).decode("ascii")
    return f"_{clean}" if clean[0].isdigit() else clean


def _signature_names(op: Operation) -> ValueNames:
    """An op with several groups of results names each after its place in the signature."""
    if op.name == "tf.Const":
        return [(op.results[0], "cst")]
    info = lookup(op.name)
    if info is None or not info.names_results:
        return ()
    sizes = group_sizes(info.results, len(op.results), as_sizes(op.attributes.get("resultSegmentSizes")))
    named, start = [], 0
    for group, size in zip(info.results, sizes or (), strict=False):
        if size:
            named.append((op.results[start], group.name))
        start += size
    return named
