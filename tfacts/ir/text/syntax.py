"""What a dialect provides for an op that has a custom form."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from tfacts.ir.core import Block, Operation, Value

if TYPE_CHECKING:
    from tfacts.ir.text.parser import Parser
    from tfacts.ir.text.printer import Printer
    from tfacts.ir.text.scopes import ValueScope

ValueNames: TypeAlias = Iterable[tuple[Value, str]]


class Syntax(NamedTuple):
    parse: Callable[[Parser, Operation], None]  # reads what follows the op's name, and fills the op in
    print: Callable[[Printer, Operation], str]  # gives what follows the op's name
    default_dialect: str = ""  # the prefix that ops directly inside may leave out
    result_names: Callable[[Operation], ValueNames] | None = None
    argument_names: Callable[[Operation], ValueNames] | None = None
    after_generic: Callable[[Operation], None] | None = None  # runs on an op that was written in generic form
    fits: Callable[[Operation], bool] | None = None  # an op that the form would misstate is printed in generic form
    read_lines: Callable[[Parser, Block, ValueScope], bool] | None = None  # a shortcut for the ops directly inside


SyntaxOf: TypeAlias = Callable[[str], Syntax | None]  # by the name of an op
