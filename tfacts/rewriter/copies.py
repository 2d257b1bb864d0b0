"""Makes private copies of functions."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from tfacts.ir.attributes import quote
from tfacts.ir.core import Operation
from tfacts.ir.functions import symbol_name
from tfacts.ir.symbols import Symbols


class CopyNames:
    """Gives the first free of `F{suffix}`, `F{suffix}_0`, ... Each function goes on from its last name."""

    def __init__(self, suffix: str, symbols: Symbols) -> None:
        self._suffix = suffix
        self._symbols = symbols
        self._untried: dict[Operation, Iterator[str]] = {}
        self._given: set[tuple[Operation, str]] = set()

    def next(self, function: Operation) -> str:
        module = function.parent
        assert module is not None
        untried, table = self._untried.setdefault(function, self._candidates(function)), self._symbols.table(module)
        name = next(name for name in untried if name not in table and (module, name) not in self._given)
        self._given.add((module, name))
        return name

    def _candidates(self, function: Operation) -> Iterator[str]:
        wish = symbol_name(function) + self._suffix
        yield wish
        yield from (f"{wish}_{number}" for number in count())


def copy_function(function: Operation, name: str) -> Operation:
    """The copy goes at the end of the module."""
    assert function.parent is not None
    copy = function.clone({})
    copy.set_attributes({"sym_name": quote(name), "sym_visibility": quote("private")})
    function.parent.body.append(copy)
    return copy
