"""Facts of the shapes and small constants that inference finds, which hold in every context."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from tfacts.facts.checkpoint import restored_shapes
from tfacts.facts.graph_entries import entries_of
from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row, shared
from tfacts.inference.sizes import Size
from tfacts.inference.stated import stated_shape
from tfacts.inference.tensors import UNKNOWN, Element, Tensor, shape_text, size_text
from tfacts.ir.attributes import quote
from tfacts.ir.core import Value
from tfacts.ir.entry_points import EntryPoint
from tfacts.ir.text.dense import nest
from tfacts.ir.types import element_type

if TYPE_CHECKING:
    from tfacts.inference.contexts import Inference


@shared
def inference_of(ids: Numbering) -> Inference:
    """Inference runs when the first of its facts is needed."""
    from tfacts.inference.run import infer

    return infer(ids.module, restored_shapes(ids), symbols=ids.symbols)


def _tensors(ids: Numbering) -> Iterator[tuple[Value, int, Tensor]]:
    return ((value, ids.values[value], tensor) for value, tensor in inference_of(ids).tensors.items())


@shared
def known_shapes(ids: Numbering) -> dict[Value, tuple[Size, ...]]:
    """Of each value that has a known rank. Where inference did not go, the graph is taken to be an old one."""
    tensors = inference_of(ids).tensors
    shapes = (
        (value, tensors[value].shape if value in tensors else stated_shape(value, is_old_graph=True))
        for value in ids.values
    )
    return {value: shape for value, shape in shapes if shape is not None}


def fetched_shapes(ids: Numbering) -> Iterator[tuple[int, EntryPoint, str, tuple[Size, ...]]]:
    """Each entry point beside a graph, by number and decoded, with the key and shape of each output of known rank."""
    roots = {ids.ops[op]: context for op, context in inference_of(ids).roots.items()}
    for number, entry, names in entries_of(ids):
        for key, name in entry.fetches.items() if number in roots else ():
            if (value := names.tensor(name)) and (shape := roots[number].tensors.get(value, UNKNOWN).shape) is not None:
                yield number, entry, key, shape


def _dimensions(ids: Numbering) -> Iterator[tuple[int, int, Size]]:
    return ((ids.values[value], *each) for value, shape in known_shapes(ids).items() for each in enumerate(shape))


def value_shape(ids: Numbering) -> Iterable[Row]:
    spell = cache(shape_text)
    return [(ids.values[value], spell(shape)) for value, shape in known_shapes(ids).items()]


def value_rank(ids: Numbering) -> Iterable[Row]:
    return [(ids.values[value], len(shape)) for value, shape in known_shapes(ids).items()]


def value_dim(ids: Numbering) -> Iterable[Row]:
    return [(*place, size) for *place, size in _dimensions(ids) if isinstance(size, int) and size <= LARGEST_NUMBER]


def value_dynamic_dim(ids: Numbering) -> Iterable[Row]:
    return [(*place, size_text(size)) for *place, size in _dimensions(ids) if not isinstance(size, int)]


def _element_text(element: Element, type: str, is_listed: bool = False) -> str | None:
    if isinstance(element, str):
        return quote(element) if is_listed else element
    if not isinstance(element, int | float):
        return None
    if type == "i1":
        return "true" if element else "false"
    return repr(_shortest(element) if isinstance(element, float) and type != "f64" else element)


def _shortest(number: float) -> float:
    """The number with the fewest digits that is the same in single precision."""
    rounded = (float(f"{number:.{digits}g}") for digits in range(1, 10))
    return next((each for each in rounded if array("f", [each]) == array("f", [number])), number)


def constant_value(ids: Numbering) -> Iterable[Row]:
    @cache
    def spell(tensor: Tensor, type: str) -> str | None:
        sizes = [size for size in tensor.shape or () if isinstance(size, int)]
        if (listed := tensor.listed) is None or len(sizes) != tensor.rank:
            return None
        texts = [text for each in listed if (text := _element_text(each, type, bool(sizes))) is not None]
        return nest(texts, sizes) if texts and len(texts) == len(listed) else None

    for value, number, tensor in _tensors(ids):
        if tensor.elements and (text := spell(tensor, element_type(value.type))) is not None:
            yield number, text


def constant_integer(ids: Numbering) -> Iterable[Row]:
    return [
        (number, index, each)
        for _, number, tensor in _tensors(ids)
        if tensor.elements
        for index, each in enumerate(tensor.listed or ())
        if isinstance(each, int) and -LARGEST_NUMBER - 1 <= each <= LARGEST_NUMBER
    ]


def constant_splat(ids: Numbering) -> Iterable[Row]:
    for value, number, tensor in _tensors(ids):
        if tensor.elements and (text := _element_text(tensor.splat, element_type(value.type))) is not None:
            yield number, text


TABLES = (
    value_shape,
    value_rank,
    value_dim,
    value_dynamic_dim,
    constant_value,
    constant_integer,
    constant_splat,
)
