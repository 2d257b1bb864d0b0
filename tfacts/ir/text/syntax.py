"""What a dialect provides for an op that has a custom form."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from tfacts.ir.attributes import format_name
from tfacts.ir.core import Operation, Value

if TYPE_CHECKING:
    from tfacts.ir.text.parser import Parser
    from tfacts.ir.text.printer import Printer

ValueNames: TypeAlias = Iterable[tuple[Value, str]]


class Syntax(NamedTuple):
    parse: Callable[[Parser, Operation], None]  # reads what follows the op's name, and fills the op in
    print: Callable[[Printer, Operation], str]  # gives what follows the op's name
    default_dialect: str = ""  # the prefix that ops directly inside may leave out
    result_names: Callable[[Operation], ValueNames] | None = None
    argument_names: Callable[[Operation], ValueNames] | None = None
    after_generic: Callable[[Operation], None] | None = None  # runs on an op that was written in generic form


class SyntaxTable:
    def __init__(self, ops: Mapping[str, Syntax], dialects: Mapping[str, Syntax]) -> None:
        """`dialects` has the form of every other op of a dialect."""
        self._ops = ops
        self._dialects = dialects
        self.of = lru_cache(maxsize=4096)(self._find)

    def _find(self, name: str) -> Syntax | None:
        if name in self._ops:
            return self._ops[name]
        syntax = self._dialects.get(name.partition(".")[0])
        return syntax if syntax and format_name(name) == name else None  # `tfg.Addons>Gelu` needs its quotes
