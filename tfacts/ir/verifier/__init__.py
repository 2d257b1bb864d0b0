"""Checks that a module is well formed. The printer, the exporter and the passes rely on what is checked here."""

from __future__ import annotations

from tfacts.ir.core import Module, Operation
from tfacts.ir.symbols import Symbols
from tfacts.ir.verifier.dominance import check_dominance
from tfacts.ir.verifier.islands import yield_if_valid
from tfacts.ir.verifier.references import REFERRING, check_references
from tfacts.ir.verifier.shapes import check_shapes
from tfacts.ir.verifier.signatures import check_signature, has_signature


def verify(module: Module) -> None:
    """Raises `InputError` at the first fault."""
    ops, symbols = _ops_to_check(module.root), Symbols()
    check_shapes(ops)
    check_dominance(module.root)
    passing = set(filter(has_signature, {op.name for op in ops}))
    if module.is_imported:  # TensorFlow objects to a node only when it is to run, so `check` judges these.
        passing = {name for name in passing if not name.startswith("tfg.")}
    for op in ops:
        if op.name in REFERRING:
            check_references(op, symbols)
        if op.name in passing:
            check_signature(op, symbols)


def _ops_to_check(root: Operation) -> list[Operation]:
    ops, ending = [], None
    for op in root.walk():
        if op.name == "tf_executor.island" and (found := yield_if_valid(op)):
            ending = found
        elif op is not ending:
            ops.append(op)
    return ops
