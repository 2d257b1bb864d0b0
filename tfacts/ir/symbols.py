"""Finds the op that a symbol reference names."""

from __future__ import annotations

from collections.abc import Container, Sequence
from functools import cache
from itertools import count

from tfacts.ir.core import Operation
from tfacts.ir.entry_points import EntryPoint, GraphNames
from tfacts.ir.functions import symbol_name


class Symbols:
    """The symbol tables of a module and of those in it. They are read once, so an edit calls for a new `Symbols`."""

    def __init__(self) -> None:
        self._tables: dict[Operation, dict[str, Operation]] = {}
        self._graphs: dict[Operation, GraphNames] = {}
        self.entry_point = cache(EntryPoint.of)

    def graph_names(self, user: Operation) -> GraphNames:
        """The nodes of the graph that stands beside an op."""
        module = user.parent or user
        if module not in self._graphs:
            self._graphs[module] = GraphNames(module)
        return self._graphs[module]

    def table(self, module: Operation) -> dict[str, Operation]:
        if module not in self._tables:
            self._tables[module] = {symbol_name(op): op for op in module.body if "sym_name" in op.attributes}
        return self._tables[module]

    def resolve(self, user: Operation, path: Sequence[str]) -> Operation | None:
        """A path starts at the nearest module around its user."""
        found = user.parent or user
        while found.name != "builtin.module" and (parent := found.parent):
            found = parent
        for name in path:
            if found.name != "builtin.module" or name not in (table := self.table(found)):
                return None
            found = table[name]
        return found


def free_name(wish: str, taken: Container[str]) -> str:
    """`wish`, or the first of `wish_0`, `wish_1`, ... that is not taken."""
    return wish if wish not in taken else next(name for n in count() if (name := f"{wish}_{n}") not in taken)
