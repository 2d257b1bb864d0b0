"""MLIR text, in and out. The parser and the printer are imported on use, since a protobuf model needs neither."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.ir.attributes import DEFERRED_CONSTANT
from tfacts.ir.core import Module, Operation
from tfacts.ir.text.parts import SPLIT_MARKER, is_blank, only_part, split_source
from tfacts.support.diagnostics import Source

__all__ = ["SPLIT_MARKER", "is_blank", "parse_module", "print_module", "print_operations", "split_source"]


def parse_module(source: Source, stretch: range | None = None) -> Module:
    """Parse a text, or a stretch of it. The module is not verified."""
    from tfacts.ir.text.dialects import syntax_of
    from tfacts.ir.text.parser import Parser

    return Parser(source, only_part(source) if stretch is None else stretch, syntax_of).module()


def print_module(module: Module, generic: bool = False, locations: bool = False) -> str:
    from tfacts.ir.text.dialects import syntax_of
    from tfacts.ir.text.printer import Printer

    return Printer(module, syntax_of, generic, locations).module()


def print_operations(module: Module, ops: Iterable[Operation]) -> list[str]:
    """Each op as it stands in the printed module, for messages."""
    from tfacts.ir.text.dialects import syntax_of
    from tfacts.ir.text.printer import Printer

    printer = Printer(module, syntax_of)
    return [DEFERRED_CONSTANT.sub("dense<...>", printer.operation(op)) for op in ops]
