"""Facts of what the signatures of a model, and public functions, declare."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tfacts.facts.graph_entries import entries_of
from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row, shared
from tfacts.facts.objects import meta_graph_of
from tfacts.formats.dtypes import DATA_TYPES, REFERENCE_OFFSET, dtype_name, element_type
from tfacts.ir.core import Operation
from tfacts.ir.function_signatures import input_ports, is_entry_function, output_ports
from tfacts.ir.functions import symbol_name
from tfacts.ir.structure import FUNCTIONS
from tfacts.ir.types import UNTYPED, TensorType, as_tensor


class _Declared(NamedTuple):
    place: tuple[int, str, str]  # the entry point, the side and the key
    tensor: str
    type: TensorType
    encoding: str


@shared
def _declared(ids: Numbering) -> list[_Declared]:
    return list(_read_declared(ids))


def _read_declared(ids: Numbering) -> Iterator[_Declared]:
    for number, entry, _ in entries_of(ids):
        for side, specs, tensors in (("input", entry.inputs, entry.feeds), ("output", entry.outputs, entry.fetches)):
            for key, spec in specs.items():
                if type := as_tensor(spec.type):
                    yield _Declared((number, side, key), tensors.get(key, ""), type, spec.encoding)
    for function, number in _entry_functions(ids):
        for side, ports in (("input", input_ports(function)), ("output", output_ports(function))):
            for port in ports:
                if type := as_tensor(port.type):
                    yield _Declared((number, side, port.key), port.name, type, "dense")


def _entry_functions(ids: Numbering) -> Iterator[tuple[Operation, int]]:
    return (each for each in ids.named(FUNCTIONS.__contains__) if is_entry_function(each[0]))


def shape_text(shape: Sequence[int | None] | None) -> str:
    return "unknown" if shape is None else f"[{', '.join('?' if size is None else str(size) for size in shape)}]"


def signature_method(ids: Numbering) -> Iterable[Row]:
    return [(number, entry.method) for number, entry, _ in entries_of(ids) if entry.method is not None]


def signature_tensor(ids: Numbering) -> Iterable[Row]:
    return [(*place, name, dtype_name(type.element), shape_text(type.shape)) for place, name, type, _ in _declared(ids)]


def signature_encoding(ids: Numbering) -> Iterable[Row]:
    return [(*each.place, each.encoding) for each in _declared(ids) if each.encoding != "dense"]


def signature_component(ids: Numbering) -> Iterable[Row]:
    if (meta_graph := meta_graph_of(ids)) is None:
        return
    from tfacts.formats.meta_graphs import entry_key, tensors_of

    for number, entry, _ in entries_of(ids):
        if entry.method is not None:
            declared = meta_graph.signature_def[entry.name]
            for side, infos, names in (
                ("input", declared.inputs, entry.feeds),
                ("output", declared.outputs, entry.fetches),
            ):
                for key in sorted(infos):
                    parts = enumerate(part for part in tensors_of({key: infos[key]}) if part != entry_key(key))
                    yield from ((number, side, entry_key(key), index, part, names[part]) for index, part in parts)


def signature_rank(ids: Numbering) -> Iterable[Row]:
    return [(*each.place, len(each.type.shape)) for each in _declared(ids) if each.type.shape is not None]


def signature_dimension(ids: Numbering) -> Iterable[Row]:
    for each in _declared(ids):
        sizes = enumerate(each.type.shape or ())
        yield from ((*each.place, index, size) for index, size in sizes if size is not None and size <= LARGEST_NUMBER)


def signature_position(ids: Numbering) -> Iterable[Row]:
    for function, number in _entry_functions(ids):
        for side, ports in (("input", input_ports(function)), ("output", output_ports(function))):
            yield from ((number, side, port.key, port.number) for port in ports)


def _fixed(ids: Numbering) -> Iterator[tuple[int, str, Sequence[int]]]:
    if fixed := ids.module.surroundings.fixed_inputs:
        inputs = [(number, entry.name, key) for number, entry, _ in entries_of(ids) for key in entry.inputs]
        for function, number in _entry_functions(ids):
            inputs += ((number, symbol_name(function), port.key) for port in input_ports(function))
        yield from ((number, key, fixed[name, key]) for number, name, key in inputs if (name, key) in fixed)


def fixed_input(ids: Numbering) -> Iterable[Row]:
    return [(number, key) for number, key, _ in _fixed(ids)]


def declared_open(ids: Numbering) -> Iterable[Row]:
    return [(number, key, axis) for number, key, axes in _fixed(ids) for axis in axes]


def signature_default(ids: Numbering) -> Iterable[Row]:
    if (meta_graph := meta_graph_of(ids)) is None:
        return
    from tfacts.formats.fed_tensors import fed_tensor
    from tfacts.formats.meta_graphs import entry_key

    for number, entry, _ in entries_of(ids):
        if entry.method is not None:
            defaults = meta_graph.signature_def[entry.name].defaults
            yield from ((number, entry_key(key), fed_tensor(defaults[key]).dtype) for key in sorted(defaults))


def type_dtype(ids: Numbering) -> Iterable[Row]:
    tensors = {type: tensor.element for type in ids.types if (tensor := as_tensor(type))}
    yield from ((type, dtype_name(element)) for type, element in tensors.items())
    known = (element_type(number + offset) for number in DATA_TYPES for offset in (0, REFERENCE_OFFSET))
    stated = (text for group in ids.alike for text in group.attributes.values() if text.startswith("!tf_type."))
    for element in dict.fromkeys((element_type(0), *known, *tensors.values(), *stated)):
        if element != UNTYPED:
            yield element, dtype_name(element) or "invalid"


TABLES = (
    signature_method,
    signature_tensor,
    signature_encoding,
    signature_component,
    signature_rank,
    signature_dimension,
    signature_position,
    fixed_input,
    declared_open,
    signature_default,
    type_dtype,
)
