"""The error that the verifier raises."""

from __future__ import annotations

from tfacts.ir.core import Operation
from tfacts.support.diagnostics import InputError


def fault(op: Operation, message: str, note: tuple[Operation, str] | None = None) -> InputError:
    return InputError(op.location, f"'{op.name}' op {message}", [(note[0].location, note[1])] if note else [])
