"""Facts of what the ops that parse examples ask for. The ops differ in whether a list is an attribute or operands."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from math import prod

from tfacts.facts.inferred import inference_of
from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row
from tfacts.facts.signatures import shape_text
from tfacts.formats.dtypes import dtype_name
from tfacts.inference.stated import recorded_shapes, static
from tfacts.inference.tensors import UNKNOWN, Element
from tfacts.ir.attributes import as_array, as_sizes, as_string
from tfacts.ir.core import Operation, Value
from tfacts.ir.dense import as_dense
from tfacts.ir.node_types import argument_types
from tfacts.ir.structure import data_operands, data_results, kind_of, short_kind
from tfacts.ir.types import element_type
from tfacts.ops import group_sizes, lookup, traits
from tfacts.ops.registry import OpDef, op_def

_LISTS = "feature_list_"
_MAY_LACK = "feature_list_dense_missing_assumed_empty"
_TYPES = {"dense": "dense_types", "sparse": "sparse_types", "ragged": "ragged_value_types"}
_TRUTHS = {"true": 1, "false": 0}


class _Parser:
    """One op. Its attributes and operands are named as a `stem`, such as `context_dense`, and a suffix."""

    def __init__(self, ids: Numbering, op: Operation, definition: OpDef) -> None:
        self.ids, self.op, self.definition = ids, op, definition
        self.attributes = {**definition.defaults, **op.attributes}

    def stems(self) -> Iterator[tuple[str, str]]:
        """Each kind of feature that the op can parse, and its stem."""
        prefixes = (("", "context_"), ("sequence-", _LISTS)) if "Sequence" in self.op.name else (("", ""),)
        return ((f"{kind}{layout}", f"{prefix}{layout}") for kind, prefix in prefixes for layout in _TYPES)

    @cached_property
    def operands(self) -> dict[str, list[Value]]:
        return self._grouped(data_operands(self.op), "operand")

    def _grouped(self, values: list[Value], side: str) -> dict[str, list[Value]]:
        """By the names in the op's definition; empty if the op does not fit it. The `tf` dialect derives the counts."""
        arguments = self.definition.inputs if side == "operand" else self.definition.outputs
        sizes: Sequence[int] | None = as_sizes(self.attributes.get(f"{side}SegmentSizes"))
        if sizes is None and (types := argument_types(arguments, self.attributes)) is not None:
            sizes = list(map(len, types))
        if sizes is None and (info := lookup(kind_of(self.op.name))):
            sizes = group_sizes(info.operands if side == "operand" else info.results, len(values), None)
        if sizes is None or len(sizes) != len(arguments) or sum(sizes) != len(values) or min(sizes) < 0:
            return {}
        rest = iter(values)
        return {argument.name: list(islice(rest, size)) for argument, size in zip(arguments, sizes, strict=True)}

    def types(self, stem: str) -> list[str]:
        prefix, _, layout = stem.rpartition("_")
        for name in (f"T{stem}", f"{prefix}_{_TYPES[layout]}".removeprefix("_")):
            if stated := as_array(self.attributes.get(name)):
                return stated
        results = self._grouped(data_results(self.op), "result")
        return [element_type(value.type) for value in results.get(f"{stem}_values", ())]

    def shapes(self, stem: str) -> Iterator[tuple[int | None, ...] | None]:
        """A feature list has a first dimension for its steps."""
        steps = (None,) if stem.startswith(_LISTS) else ()
        stated = recorded_shapes(self.attributes.get(f"{stem}_shapes"))
        for position in range(len(self.types(stem))):
            shape = (static(stated[position]) if position < len(stated) else None) if "dense" in stem else (None,)
            yield None if shape is None else (*steps, *shape)

    def listed(self, name: str) -> list[Element] | None:
        """The elements of an attribute or of some operands, each None if it is no constant. None if their number is."""
        if name in self.definition.attributes:
            return list(map(as_string, as_array(self.attributes.get(name))))
        parts = [self._elements(value) for value in self.operands.get(name, ())]
        if any(each.name == name and each.repeats for each in self.definition.inputs):
            return [part[0] if part else None for part in parts]
        return parts[0] if parts else None

    def _elements(self, value: Value) -> list[Element] | None:
        """Inference keeps only short constants."""
        if (listed := inference_of(self.ids).tensors.get(value, UNKNOWN).listed) is not None:
            return list(listed)
        source = value.owner
        if not isinstance(source, Operation) or kind_of(source.name) != "tf.Const":
            return None
        if (dense := as_dense(source.attributes.get("value"))) is None or len(dense.shape) != 1:
            return None
        texts = dense.elements(self.ids.module)
        if len(texts) == 1:
            texts *= min(dense.shape[0], len(self.op.results))
        return [_TRUTHS.get(text, as_string(text)) for text in texts]


def _parsers(ids: Numbering) -> Iterator[tuple[int, _Parser]]:
    for op, number in ids.named(lambda name: "parses-features" in traits().get(kind_of(name), ())):
        if definition := op_def(short_kind(op.name)):
            yield number, _Parser(ids, op, definition)


def _groups(ids: Numbering) -> Iterator[tuple[int, _Parser, str, str]]:
    return ((number, parser, *each) for number, parser in _parsers(ids) for each in parser.stems())


def parsed_feature(ids: Numbering) -> Iterable[Row]:
    for number, parser, kind, stem in _groups(ids):
        for position, (type, shape) in enumerate(zip(parser.types(stem), parser.shapes(stem), strict=True)):
            yield number, kind, position, dtype_name(type), shape_text(shape)


def feature_stride(ids: Numbering) -> Iterable[Row]:
    shapes = {shape for _, parser, _, stem in _groups(ids) for shape in parser.shapes(stem) if shape is not None}
    strides = ((shape_text(shape), prod(size for size in shape if size is not None)) for shape in shapes)
    return sorted(row for row in strides if row[1] <= LARGEST_NUMBER)


def feature_name(ids: Numbering) -> Iterable[Row]:
    for number, parser, kind, stem in _groups(ids):
        names = enumerate(parser.listed(f"{stem}_keys") or ())
        yield from ((number, kind, position, name) for position, name in names if isinstance(name, str))


def feature_default(ids: Numbering) -> Iterable[Row]:
    for number, parser, kind, stem in _groups(ids):
        defaults = enumerate(parser.operands.get(f"{stem}_defaults", ()))
        yield from ((number, kind, position, ids.values[default]) for position, default in defaults)


def feature_list_may_lack(ids: Numbering) -> Iterable[Row]:
    """ParseSequenceExampleV2 has a flag for each list. The older ops name the lists."""
    for number, parser in _parsers(ids):
        stated = parser.listed(_MAY_LACK)
        if stated is not None and parser.op.name.endswith("V2"):
            yield from ((number, position, int(each)) for position, each in enumerate(stated) if isinstance(each, int))
        elif stated is not None and None not in (named := set(stated)):
            names = enumerate(parser.listed(f"{_LISTS}dense_keys") or ())
            yield from ((number, position, int(name in named)) for position, name in names if name is not None)


TABLES = (parsed_feature, feature_stride, feature_name, feature_default, feature_list_may_lack)
