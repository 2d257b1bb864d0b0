"""Which ops must run, and in which order. This mirrors the rules of `state`, and errs towards an effect."""

from __future__ import annotations

from functools import cache

from tfacts.ir.attributes import as_string
from tfacts.ir.core import Operation, Value
from tfacts.ir.graph_nodes import ANONYMOUS
from tfacts.ir.structure import TERMINATORS, data_operands, data_results, kind_of
from tfacts.ir.types import is_reference, is_resource
from tfacts.ops import lookup
from tfacts.ops.table import traits

_HARMLESS_STATE = ("MustExecute", "RandomGenerator")
_HARMLESS_TRAITS = {"random", "reads-handle", "makes-table", "makes-variable", "prints"}


def has_trait(op: Operation, trait: str) -> bool:
    return trait in traits().get(kind_of(op.name), ())


def is_handle(value: Value) -> bool:
    return is_resource(value.type) or is_reference(value.type)


def names_state(op: Operation) -> bool:
    """Whether the op makes a handle that the rules know as a `resource`, and the same one on each run."""
    if not _makes_state(op.name):
        return False
    return as_string(op.shared_attributes.get("shared_name")) != ANONYMOUS and bool(data_results(op))


@cache
def _makes_state(name: str) -> bool:
    kind = kind_of(name)
    effects, own_traits = (info.effects or ()) if (info := lookup(kind)) else (), traits().get(kind, ())
    allocates = any(each.access == "alloc" and each.state in ("Variable", "LookupTable") for each in effects)
    return (
        allocates or "makes-table" in own_traits or "makes-variable" in own_traits
    ) and "anonymous" not in own_traits


def orders_others(op: Operation) -> bool:
    """Whether control edges to or from the op can change a result. An op that only holds others leaves that to them."""
    holds_others = op.regions or has_trait(op, "branches") or kind_of(op.name) == "tf.While"
    return has_trait(op, "v1-control-flow") or (not holds_others and may_change_state(op.name))


def may_reach_any_state(op: Operation) -> bool:
    """False of an op such as a dataset, which only matters to the ops that use its results."""
    is_source = data_results(op) and lookup(kind_of(op.name)) and not any(map(is_handle, data_operands(op)))
    return may_change_state(op.name) and not is_source


def is_frame(name: str) -> bool:
    return name in TERMINATORS or name.startswith("tf_executor.")


@cache
def is_stateful(name: str) -> bool:
    info = lookup(kind_of(name))
    return not is_frame(name) and (info is None or info.effects != () or may_change_state(name))


@cache
def may_change_state(name: str) -> bool:
    """Whether the order of an op of this name and other ops can matter."""
    kind = kind_of(name)
    own_traits = traits().get(kind, ())
    if kind == "tf.Assert" or _HARMLESS_TRAITS.intersection(own_traits) or is_frame(name):
        return False
    info = lookup(kind)
    if info is None or "in-place" in own_traits or "python" in own_traits:
        return True
    if info.effects is None:
        return info.is_stateful or any(group.is_reference for group in info.operands)
    writes = (each for each in info.effects if each.access in ("write", "free") and each.state not in _HARMLESS_STATE)
    return any(writes) or any(group.is_reference for group in info.operands)


@cache
def has_effect(name: str) -> bool:
    """Whether it matters that an op of this name runs, even if nothing uses its results."""
    kind = kind_of(name)
    return may_change_state(name) or kind.startswith(("tf.Assert", "tf.CheckNumerics", "tf.Print"))
