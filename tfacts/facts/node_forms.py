"""Facts of the nodes of `tfg`, read by the server's definitions and grouped into forms."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice, repeat
from typing import NamedTuple, TypeAlias

from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row, clamped, shared
from tfacts.facts.server import release_of
from tfacts.ir.attributes import UNIT, as_array, as_integer
from tfacts.ir.core import Attributes, Operation
from tfacts.ir.functions import function_type, symbol_name
from tfacts.ir.structure import node_name
from tfacts.ir.types import CONTROLS, UNTYPED, dereference, element_type
from tfacts.ops.kernels import KERNEL_TABLES, LABEL, NO_LABEL, kernels
from tfacts.ops.registry import Argument, OpDef, release_op_def
from tfacts.support.columns import ByColumn

_LONGEST_SHOWN = 200
# These stand for something else in a GraphDef.
_NOT_A_NODE = re.compile(r"tfg\.(?:_Tfacts.*|LegacyCall|(?:Stateless|Stateful)?(?:If|Case|While|For)Region)")
_KINDS = re.compile(
    r'(?P<string>")|(?P<tensor>(?:dense|#tf_type<tensor_proto)\W)|(?P<shape>#tf_type\.shape<)|(?P<func>#tf_type\.func<)'
    r"|(?P<bool>(?:true|false)$)|(?P<int>-?[0-9]+(?: : [su]?i[0-9]+)?$)|(?P<float>\S+ : f[0-9]+$)"
    rf"|(?P<nothing>{UNIT}$)|(?P<type>!tf_type\.|complex<|none$|(?:u?i|b?f)[0-9]\w*$)"
)


_Stated: TypeAlias = tuple[str, str, str]  # an attribute's name, kind and text


class _Form(NamedTuple):
    op_type: str
    attributes: tuple[_Stated, ...]
    operands: int  # These count control edges too, and only bound how many types are listed.
    results: int


class _Forms:
    def __init__(self, ids: Numbering) -> None:
        self.of_node = ByColumn([], [])
        self.numbers: dict[_Form, int] = {}
        self.definitions: dict[str, OpDef | None] = {}
        functions = {symbol_name(op): op for op in ids.by_name.get("tfg.func", ())}
        release = release_of(ids)
        for name, nodes in ids.by_name.items():
            if name.startswith("tfg.") and node_name(name) != name and not _NOT_A_NODE.fullmatch(name):
                op_type = name.removeprefix("tfg.")
                definition = (
                    _signature(functions[op_type]) if op_type in functions else release_op_def(op_type, release)
                )
                self.definitions[op_type] = definition
                self._add(op_type, nodes, _unrestricted(op_type, release))

    def _add(self, op_type: str, nodes: Mapping[Operation, int], unrestricted: frozenset[str]) -> None:
        known: dict[tuple[int, int, int], int] = {}
        numbers, forms = self.of_node.columns
        numbers += nodes.values()
        for op in nodes:
            key = id(op.shared_attributes), len(op.operands), len(op.results)
            if (form := known.get(key)) is None:
                stated = _stated(op.shared_attributes, unrestricted)
                form = known[key] = self.numbers.setdefault(_Form(op_type, stated, *key[1:]), len(self.numbers))
            forms.append(form)

    @cached_property
    def defined(self) -> list[tuple[int, _Form, OpDef, Attributes]]:
        """Each form that has a definition, with the values that are of the right kind and the defaults."""
        found = ((number, form, self.definitions[form.op_type]) for form, number in self.numbers.items())
        return [(number, form, each, _values(form, each)) for number, form, each in found if each]


@shared
def _forms(ids: Numbering) -> _Forms:
    return _Forms(ids)


@lru_cache(maxsize=4096)
def plain_type(type: str) -> str:
    """Without a reference, and without what a resource or a variant holds."""
    return dereference(type.partition("<")[0]) if type.startswith("!") else type


def _declared_types(function: Operation) -> tuple[list[str], list[str]]:
    def plain(types: Sequence[str]) -> list[str]:
        return [plain_type(element_type(type)) for type in types if type not in CONTROLS]

    type = function_type(function)
    return plain(type.inputs), plain(type.results)


def _signature(function: Operation) -> OpDef | None:
    """None if the function's attributes decide some of its types."""
    inputs, outputs = _declared_types(function)
    if UNTYPED in inputs + outputs or "generic" in function.attributes:
        return None
    return OpDef([Argument("", type) for type in inputs], [Argument("", type) for type in outputs], {})


@lru_cache(maxsize=4096)
def _unrestricted(op_type: str, release: str) -> frozenset[str]:
    """The attributes of which the server asks only that they are of the right kind."""
    if (definition := release_op_def(op_type, release)) is None:
        return frozenset()
    by_kernels = (name for device in KERNEL_TABLES for kernel in kernels(op_type, device, release) for name in kernel)
    free = {name for name, each in definition.attributes.items() if not each.allowed and each.minimum is None}
    return frozenset(free.difference(definition.typing_attributes(), by_kernels))


@lru_cache(maxsize=4096)
def _kind(text: str) -> str:
    if not text.startswith("["):
        return (found.lastgroup or "") if (found := _KINDS.match(text)) else ""
    kinds = {found.lastgroup if (found := _KINDS.match(each)) else None for each in as_array(text)}
    return "list" if not kinds else f"list({kinds.pop()})" if len(kinds) == 1 and None not in kinds else ""


def _stated(attributes: Attributes, unrestricted: frozenset[str]) -> tuple[_Stated, ...]:
    """MLIR's own attributes have a dot in their names."""
    found = []
    for name, text in attributes.items():
        if name == LABEL or not (name.startswith("_") or "." in name):
            kind = "string" if text[0] == '"' else _kind(text)  # Most strings are unique, and would fill the cache.
            found.append((name, kind, "" if name in unrestricted else "dense<...>" if "tensor" in kind else text))
    return tuple(found)


def _values(form: _Form, definition: OpDef) -> Attributes:
    values = {LABEL: NO_LABEL, **definition.defaults}
    for name, kind, text in form.attributes:
        wanted = definition.attributes[name].kind if name in definition.attributes else "string" * (name == LABEL)
        values.pop(name, None)
        if text and wanted and kind == wanted:
            values[name] = text
        elif (wanted.startswith("list") and kind in ("list", "nothing")) or (wanted == "list(type)" and kind):
            values[name] = "[]"
    return values


@lru_cache(maxsize=4096)
def _elements(text: str) -> Sequence[str]:
    return as_array(text) if text.startswith("[") else [text]


def _plain_value(text: str) -> str:
    """As the tables of ops spell it."""
    return text.partition("<")[0] if text.startswith("!") else text.removesuffix(" : i64")


def _runs_of_types(arguments: Sequence[Argument], values: Attributes) -> list[tuple[str, int]] | None:
    """Each type, and how often it repeats; None if the attributes do not say."""
    runs = []
    for argument in arguments:
        types = values.get(argument.type[1:]) if argument.type.startswith("$") else argument.type
        count = as_integer(values.get(argument.repeats)) if argument.repeats else 1
        if types is None or count is None or count < 0:
            return None
        runs += [(plain_type(type), min(count, LARGEST_NUMBER)) for type in _elements(types)]
    return runs


def _first_types(arguments: Sequence[Argument], values: Attributes, limit: int) -> Iterable[tuple[int, str]]:
    runs = _runs_of_types(arguments, values) or ()
    return enumerate(islice(chain.from_iterable(repeat(*run) for run in runs), limit))


def node_form(ids: Numbering) -> Iterable[Row]:
    return _forms(ids).of_node


def form_op(ids: Numbering) -> Iterable[Row]:
    return [(number, form.op_type) for form, number in _forms(ids).numbers.items()]


def form_attribute(ids: Numbering) -> Iterable[Row]:
    for form, number in _forms(ids).numbers.items():
        for name, kind, text in form.attributes:
            if name != LABEL:
                yield number, name, kind, text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def form_value(ids: Numbering) -> Iterable[Row]:
    for number, form, _, values in _forms(ids).defined:
        for name in sorted(values.keys() - _unrestricted(form.op_type, release_of(ids))):
            yield from ((number, name, _plain_value(each)) for each in dict.fromkeys(_elements(values[name])))


def form_size(ids: Numbering) -> Iterable[Row]:
    for number, _, definition, values in _forms(ids).defined:
        for name, attribute in definition.attributes.items():
            if attribute.minimum is not None and name in values:
                size = as_integer(values[name])
                yield number, name, len(as_array(values[name])) if size is None else clamped(size)


def form_inputs(ids: Numbering) -> Iterable[Row]:
    for number, _, definition, values in _forms(ids).defined:
        if (runs := _runs_of_types(definition.inputs, values)) is not None:
            yield number, min(sum(count for _, count in runs), LARGEST_NUMBER)


def form_input(ids: Numbering) -> Iterable[Row]:
    for number, form, definition, values in _forms(ids).defined:
        yield from ((number, *each) for each in _first_types(definition.inputs, values, form.operands))


def form_output(ids: Numbering) -> Iterable[Row]:
    for number, form, definition, values in _forms(ids).defined:
        yield from ((number, *each) for each in _first_types(definition.outputs, values, form.results))


def declared_type(ids: Numbering) -> Iterable[Row]:
    for function, number in ids.by_name.get("tfg.func", {}).items():
        for side, types in zip(("argument", "result"), _declared_types(function), strict=True):
            yield from ((number, side, position, type) for position, type in enumerate(types) if type != UNTYPED)


def declared_counts(ids: Numbering) -> Iterable[Row]:
    functions = ids.by_name.get("tfg.func", {}).items()
    return [(number, len(found.inputs), len(found.outputs)) for op, number in functions if (found := _signature(op))]


TABLES = (
    node_form,
    form_op,
    form_attribute,
    form_value,
    form_size,
    form_inputs,
    form_input,
    form_output,
    declared_type,
    declared_counts,
)
