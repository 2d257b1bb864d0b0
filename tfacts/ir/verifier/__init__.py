"""Checks that a module is well formed. The printer, the exporter and the passes rely on what is checked here."""

from __future__ import annotations

from tfacts.ir.core import Module
from tfacts.ir.symbols import Symbols
from tfacts.ir.verifier.dominance import check_dominance
from tfacts.ir.verifier.references import check_references
from tfacts.ir.verifier.shapes import check_shape
from tfacts.ir.verifier.signatures import check_signature


def verify(module: Module) -> None:
    """Raises `InputError` at the first fault."""
    ops, symbols = list(module.root.walk()), Symbols()
    for op in ops:
        check_shape(op)
    check_dominance(module.root)
    for op in ops:
        check_references(op, symbols)
        check_signature(op, symbols)
