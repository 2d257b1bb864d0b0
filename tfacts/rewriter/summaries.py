"""Says in one line what a pass, or a whole rewrite, did to a module."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from tfacts.formats.serving_files import as_written, current_files
from tfacts.formats.source import origin_of
from tfacts.ir.core import Module
from tfacts.ir.serving import is_for_serving
from tfacts.support.units import human_bytes

_MOST_KINDS = 3


def census(module: Module) -> Counter[str]:
    return Counter(op.name for op in module.root.walk())


def node_census(module: Module) -> Counter[str]:
    """The nodes of a model's graph and functions, by their op types."""
    owners = (op for op in module.root.body if op.name in ("tfg.graph", "tfg.func") and op.regions[0])
    return Counter(op.name.removeprefix("tfg.") for owner in owners for op in owner.body if op.name != "tfg.return")


def describe_change(before: Counter[str], after: Counter[str], summary: str) -> str:
    """The pass's summary, or else the kinds of op that changed most, followed by the size of the module."""
    changes = [_commonest(verb, ops) for verb, ops in (("removed", before - after), ("added", after - before)) if ops]
    size = f" ({before.total():,} -> {after.total():,} ops)" if changes else ""
    return (summary or "; ".join(changes) or "no op added or removed") + size


def _commonest(verb: str, ops: Counter[str]) -> str:
    named = ", ".join(f"{count:,} {name}" for name, count in ops.most_common(_MOST_KINDS))
    return f"{verb} {named}{', ...' if len(ops) > _MOST_KINDS else ''}"


class Footprint(NamedTuple):
    ops: int  # in the graph and its functions
    bytes: int | None  # of all its files; None for MLIR, and for what cannot be written


def footprint(module: Module, is_edited: bool = False) -> Footprint:
    ops = node_census(module).total()
    origin = origin_of(module)
    written = as_written(module) if is_edited or is_for_serving(module) else None
    if origin is None or (is_edited and written is None):
        return Footprint(ops, None)
    own = written.bytes if written else module.surroundings.file_bytes
    return Footprint(ops, own + sum(size for name, size in current_files(module).items() if name != origin.file.name))


def describe_result(before: Footprint, after: Footprint) -> str:
    size = f"{human_bytes(before.bytes)} -> {human_bytes(after.bytes)}, " if before.bytes and after.bytes else ""
    return f"the result is for serving, and can no longer be trained: {size}{before.ops:,} -> {after.ops:,} ops"
