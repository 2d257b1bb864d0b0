"""The attributes by which a module says what the passes for serving have dropped from beside its graph."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.ir.attributes import as_array, as_sizes, as_string, format_array, format_sizes, quote
from tfacts.ir.core import Module
from tfacts.ir.entry_points import ENTRY_POINT, EntryPoint

# What only training or Python's objects need is gone, and so are the MetaGraphs that have these indices.
_FOR_SERVING = "tf._tfacts_for_serving"
# The checkpoint is written anew, with the tensors that have these keys.
_CHECKPOINT_KEYS = "tf._tfacts_checkpoint_keys"


def is_for_serving(module: Module) -> bool:
    return _FOR_SERVING in module.root.attributes


def dropped_meta_graphs(module: Module) -> list[int]:
    return as_sizes(module.root.attributes.get(_FOR_SERVING)) or []


def mark_for_serving(module: Module, meta_graphs: Iterable[int]) -> None:
    module.root.set_attributes({_FOR_SERVING: format_sizes(sorted({*dropped_meta_graphs(module), *meta_graphs}))})


def checkpoint_keys(module: Module) -> list[str] | None:
    """None if the checkpoint stays as it was read."""
    listed = module.root.attributes.get(_CHECKPOINT_KEYS)
    return None if listed is None else [as_string(each) or "" for each in as_array(listed)]


def keep_checkpoint_keys(module: Module, keys: Iterable[str]) -> None:
    module.root.set_attributes({_CHECKPOINT_KEYS: format_array(map(quote, keys))})


def load_steps(module: Module) -> dict[str, EntryPoint]:
    """The `restore` op and the `init` op, if the module still has them."""
    entries = (EntryPoint.of(op) for op in module.root.body if op.name == ENTRY_POINT)
    return {entry.role: entry for entry in entries if entry.role != "signature"}
