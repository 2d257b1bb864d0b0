"""Says in one line what a pass did to a module."""

from __future__ import annotations

from collections import Counter

from tfacts.ir.core import Module

_MOST_KINDS = 3


def census(module: Module) -> Counter[str]:
    return Counter(op.name for op in module.root.walk())


def describe_change(before: Counter[str], after: Counter[str], summary: str) -> str:
    """The pass's summary, or else the kinds of op that changed most, followed by the size of the module."""
    changes = [_commonest(verb, ops) for verb, ops in (("removed", before - after), ("added", after - before)) if ops]
    size = f" ({before.total():,} -> {after.total():,} ops)" if changes else ""
    return (summary or "; ".join(changes) or "no op added or removed") + size


def _commonest(verb: str, ops: Counter[str]) -> str:
    named = ", ".join(f"{count:,} {name}" for name, count in ops.most_common(_MOST_KINDS))
    return f"{verb} {named}{', ...' if len(ops) > _MOST_KINDS else ''}"
