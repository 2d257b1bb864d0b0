"""MLIR text, in and out."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tfacts.diagnostics import InputError, Place, Source
from tfacts.ir.attributes import DEFERRED_CONSTANT
from tfacts.ir.core import Module, Operation
from tfacts.ir.text.dialects import SYNTAX
from tfacts.ir.text.parser import Parser
from tfacts.ir.text.printer import Printer
from tfacts.ir.text.scanner import SPACE

SPLIT_MARKER = "// -----"


def is_blank(source: Source) -> bool:
    """Whether a text holds only spaces and comments."""
    return re.fullmatch(SPACE, source.text) is not None


def split_source(source: Source) -> list[range]:
    """The stretches of a text between its split markers."""
    markers = list(re.finditer(rf"{SPLIT_MARKER}(?![-0-9])[^\n]*", source.text))
    starts, ends = [0, *(marker.end() for marker in markers)], [*(m.start() for m in markers), len(source.text)]
    return list(map(range, starts, ends))


def parse_module(source: Source, stretch: range | None = None) -> Module:
    """Parse a text, or a stretch of it. The module is not verified."""
    parser = Parser(source, range(len(source.text)) if stretch is None else stretch, SYNTAX)
    try:
        return parser.module()
    except RecursionError:
        raise InputError(Place(source, parser.position), "this is nested too deeply") from None


def print_module(module: Module, generic: bool = False, locations: bool = False) -> str:
    return Printer(module, SYNTAX, generic, locations).module()


def print_operations(module: Module, ops: Iterable[Operation]) -> list[str]:
    """Each op as it stands in the printed module, for messages."""
    printer = Printer(module, SYNTAX)
    return [DEFERRED_CONSTANT.sub("dense<...>", printer.operation(op)) for op in ops]
