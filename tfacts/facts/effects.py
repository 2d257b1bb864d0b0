"""Facts from the op table: what each op does to state, and which values can name state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.attributes import as_sizes
from tfacts.ir.core import Operation, Value
from tfacts.ir.structure import data_operands, data_results, kind_of, node_name
from tfacts.ir.types import UNTYPED, is_reference, is_resource
from tfacts.ops import Effect, Group, OpInfo, group_sizes, lookup, traits
from tfacts.ops.kernels import kernel_types, resource_ops

_XLA_CALL = "tf.XlaCallModule"  # the one op whose effects depend on an attribute


@cache
def _info(name: str) -> OpInfo | None:
    return lookup(node_name(name) if name.startswith("tfg.") else name)


def _effects(op: Operation) -> Sequence[Effect] | None:
    if node_name(op.name) == _XLA_CALL and op.shared_attributes.get("function_list", "[]") == "[]":
        return ()
    info = _info(op.name)
    return info.effects if info else None


@lru_cache(maxsize=4096)
def _each_group(groups: tuple[Group, ...], count: int, stated_sizes: str | None) -> list[Group]:
    """The group of each of so many values, as far as it is known."""
    sizes = group_sizes(groups, count, as_sizes(stated_sizes)) or [1] * len(groups)
    return [group for group, size in zip(groups, sizes, strict=True) for _ in range(size)][:count]


def _operands(op: Operation, info: OpInfo) -> Iterator[tuple[Group, Value]]:
    values = data_operands(op)
    return zip(
        _each_group(info.operands, len(values), op.shared_attributes.get("operandSegmentSizes")), values, strict=False
    )


def _results(op: Operation, info: OpInfo) -> Iterator[tuple[Group, Value]]:
    values = data_results(op)
    return zip(
        _each_group(info.results, len(values), op.shared_attributes.get("resultSegmentSizes")), values, strict=False
    )


def _known_ops(ids: Numbering) -> Iterator[tuple[OpInfo, Iterable[tuple[Operation, int]]]]:
    return ((info, group.items()) for name, group in ids.by_name.items() if (info := _info(name)))


@lru_cache(maxsize=4096)
def _form(type: str) -> str | None:
    if is_resource(type):
        return "resource"
    return "reference" if is_reference(type) else "untyped" if type == UNTYPED else None


def _class_of(op: Operation) -> str:
    effects = _effects(op)
    return "undeclared" if effects is None else "declared" if effects else "none"


def effect_class(ids: Numbering) -> Iterable[Row]:
    classes = {name: _class_of(next(iter(ops))) for name, ops in ids.by_name.items() if node_name(name) != _XLA_CALL}
    return ids.of_each_op([classes.get(op.name) or _class_of(op) for op in ids.op_list])


def kind_defined(ids: Numbering) -> Iterable[Row]:
    for name in ids.by_name:
        if info := lookup(kind_of(name)):
            yield kind_of(name), "mlir" if info.is_modelled else "registry"


def kind_trait(ids: Numbering) -> Iterable[Row]:
    return [(kind, trait) for kind in dict.fromkeys(map(kind_of, ids.by_name)) for trait in traits().get(kind, ())]


def trait(ids: Numbering, only: str | None = None) -> Iterable[Row]:
    found = ((name, each) for name in ids.by_name for each in traits().get(kind_of(name), ()) if only in (None, each))
    return [(number, each) for name, each in found for number in ids.by_name[name].values()]


def kernel_type(ids: Numbering) -> Iterable[Row]:
    names = [kind.removeprefix("tf.") for kind in map(kind_of, ids.by_name) if kind.startswith("tf.")]
    if "VariableV2" in names or "Variable" in names:
        names += resource_ops()
    for name in dict.fromkeys(names):
        for attribute, types in kernel_types(name).items():
            yield from ((f"tf.{name}", attribute, type) for type in types)


@lru_cache(maxsize=4096)
def _effects_at(name: str, on_results: bool, count: int, stated_sizes: str | None) -> list[tuple[int, Effect, bool]]:
    """The position that each effect of an op is on, and whether that is in a variadic group."""
    info = _info(name)
    assert info is not None
    groups = enumerate(_each_group(info.results if on_results else info.operands, count, stated_sizes))
    return [
        (at, each, group.is_variadic) for at, group in groups for each in info.effects or () if each.group == group.name
    ]


def effect(ids: Numbering) -> Iterable[Row]:
    for info, ops in _known_ops(ids):
        names = {each.group for each in info.effects or ()}
        for on_results, groups in ((False, info.operands), (True, info.results)):
            sizes = "resultSegmentSizes" if on_results else "operandSegmentSizes"
            for op, number in ops if any(group.name in names for group in groups) else ():
                values = data_results(op) if on_results else data_operands(op)
                for at, each, is_variadic in _effects_at(
                    op.name, on_results, len(values), op.shared_attributes.get(sizes)
                ):
                    if not is_variadic or _form(values[at].type):
                        yield number, each.access, ids.values[values[at]], each.state


def global_effect(ids: Numbering) -> Iterable[Row]:
    for info, ops in _known_ops(ids):
        for op, number in ops if any(each.group is None for each in info.effects or ()) else ():
            yield from ((number, access, state) for access, state, group in _effects(op) or () if group is None)


def reference_operand(ids: Numbering) -> Iterable[Row]:
    for info, ops in _known_ops(ids):
        for op, number in ops if any(group.is_reference for group in info.operands) else ():
            yield from ((number, index) for index, (group, _) in enumerate(_operands(op, info)) if group.is_reference)


def handle_value(ids: Numbering) -> Iterable[Row]:
    of_type = {type: form for type in ids.types if (form := _form(type))}
    forms = {number: of_type[value.type] for value, number in ids.values.items() if value.type in of_type}
    for info, ops in _known_ops(ids):
        for op, _ in ops if any(group.is_reference for group in info.results) else ():
            forms.update((ids.values[value], "reference") for group, value in _results(op, info) if group.is_reference)
    return forms.items()


TABLES = (
    effect_class,
    kind_defined,
    kind_trait,
    trait,
    kernel_type,
    effect,
    global_effect,
    reference_operand,
    handle_value,
)
