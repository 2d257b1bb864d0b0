"""Facts from the op table: what each op does to state, and which values can name state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.attributes import as_sizes
from tfacts.ir.core import Operation, Value
from tfacts.ir.structure import data_operands, data_results, kind_of, node_name
from tfacts.ir.types import UNTYPED, is_reference, is_resource
from tfacts.ops import Effect, Group, OpInfo, group_sizes, lookup


@cache
def _info(name: str) -> OpInfo | None:
    return lookup(node_name(name) if name.startswith("tfg.") else name)


def _effects(op: Operation) -> Sequence[Effect] | None:
    if node_name(op.name) == "tf.XlaCallModule" and op.attributes.get("function_list", "[]") == "[]":
        return ()
    info = _info(op.name)
    return info.effects if info else None


def _in_groups(groups: Sequence[Group], values: list[Value], sizes: str | None) -> Iterator[tuple[Group, int, Value]]:
    counts = group_sizes(groups, len(values), as_sizes(sizes) if sizes else None) or [1] * len(groups)
    each_group = (group for group, count in zip(groups, counts, strict=True) for _ in range(count))
    return zip(each_group, range(len(values)), values, strict=False)


def _operands(op: Operation, info: OpInfo) -> Iterator[tuple[Group, int, Value]]:
    return _in_groups(info.operands, data_operands(op), op.attributes.get("operandSegmentSizes"))


def _results(op: Operation, info: OpInfo) -> Iterator[tuple[Group, int, Value]]:
    return _in_groups(info.results, data_results(op), op.attributes.get("resultSegmentSizes"))


def _known_ops(ids: Numbering) -> Iterator[tuple[OpInfo, list[tuple[Operation, int]]]]:
    return ((info, group) for name, group in ids.by_name.items() if (info := _info(name)))


@cache
def _form(type: str) -> str | None:
    if is_resource(type):
        return "resource"
    return "reference" if is_reference(type) else "untyped" if type == UNTYPED else None


def effect_class(ids: Numbering) -> Iterable[Row]:
    for op, number in ids.ops.items():
        effects = _effects(op)
        yield number, "undeclared" if effects is None else "declared" if effects else "none"


def kind_defined(ids: Numbering) -> Iterable[Row]:
    for name in ids.by_name:
        if info := lookup(kind_of(name)):
            yield kind_of(name), "mlir" if info.is_modelled else "registry"


def effect(ids: Numbering) -> Iterable[Row]:
    for info, ops in _known_ops(ids):
        named = [each for each in info.effects or () if each.group]
        for op, number in ops if named else ():
            for group, _, value in (*_operands(op, info), *_results(op, info)):
                for access, state, name in named:
                    if name == group.name and (not group.is_variadic or _form(value.type)):
                        yield number, access, ids.values[value], state


def global_effect(ids: Numbering) -> Iterable[Row]:
    for info, ops in _known_ops(ids):
        for op, number in ops if any(each.group is None for each in info.effects or ()) else ():
            yield from ((number, access, state) for access, state, group in _effects(op) or () if group is None)


def reference_operand(ids: Numbering) -> Iterable[Row]:
    for info, ops in _known_ops(ids):
        for op, number in ops if any(group.is_reference for group in info.operands) else ():
            yield from ((number, index) for group, index, _ in _operands(op, info) if group.is_reference)


def handle_value(ids: Numbering) -> Iterable[Row]:
    forms = {number: form for value, number in ids.values.items() if (form := _form(value.type))}
    for info, ops in _known_ops(ids):
        for op, _ in ops if any(group.is_reference for group in info.results) else ():
            forms.update(
                (ids.values[value], "reference") for group, _, value in _results(op, info) if group.is_reference
            )
    return forms.items()


TABLES = (effect_class, kind_defined, effect, global_effect, reference_operand, handle_value)
