"""Facts of whether weights, and what is computed from them, are far from zero."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from tfacts.facts.checkpoint import checkpoint_of
from tfacts.facts.numbering import Numbering, Row, shared
from tfacts.facts.terms import graph_nodes
from tfacts.formats.arrays import NUMPY_TYPES
from tfacts.formats.checkpoint.data import verify
from tfacts.formats.checkpoint.index import Entry
from tfacts.formats.checkpoint.slices import parse_slice
from tfacts.formats.checkpoint.tensors import read_tensors
from tfacts.formats.dtypes import element_width
from tfacts.formats.folder import open_file
from tfacts.formats.tensors import tensor_bytes
from tfacts.inference.evaluation import Array
from tfacts.inference.terms import Stored, Terms
from tfacts.ir.core import Operation, Value
from tfacts.ir.structure import data_operands, data_results
from tfacts.ir.types import element_count

_CHUNK_BYTES = 1 << 20
_LARGEST_WHOLE = 1 << 24  # Of a larger tensor, only the start is read.
_FLOATS = ("bf16", *(name for name, dtype in NUMPY_TYPES.items() if dtype.kind in "fc"))


def _extents(array: Array) -> set[str]:
    sizes = abs(array if any(array.strides) else array.flat[:1])
    least = np.finfo(np.result_type(sizes, np.float32)).tiny
    is_ordinary = (sizes >= least) & (sizes <= 1 / least)
    holds = {"finite": np.isfinite(sizes).all(), "all": is_ordinary.all(), "some": is_ordinary.any() or not sizes.size}
    return {extent for extent, is_so in holds.items() if is_so}


class _Tensor(NamedTuple):
    key: str
    slice: str
    element: str
    shape: tuple[int, ...]
    size: int
    parts: list[Entry]


def _tensors(ids: Numbering) -> Iterator[_Tensor]:
    """The tensors and slices of numbers that some op restores."""
    checkpoint = checkpoint_of(ids)
    for (key, slice), parts in checkpoint.parts.items():
        whole = checkpoint.tensors[key]
        shape = (parse_slice(slice) or whole).shape
        if width := element_width(whole.element):
            yield _Tensor(key, slice, whole.element, shape, width * element_count(shape), parts)


def _stored_bytes(ids: Numbering, tensor: _Tensor) -> Iterator[bytes]:
    """The pass that copies a tensor also verifies it, so a plain one is read here only as far as needed."""
    folder, index = ids.module.surroundings.folder, checkpoint_of(ids).index
    assert folder is not None and index is not None
    if [each.shape for each in tensor.parts] == [tensor.shape] and not index.is_big_endian:
        with open_file(folder, tensor.parts[0].path) as file:
            file.seek(tensor.parts[0].offset)
            for start in range(0, min(tensor.size, _LARGEST_WHOLE), _CHUNK_BYTES):
                yield file.read(min(tensor.size - start, _CHUNK_BYTES))
    elif tensor.size <= _LARGEST_WHOLE and all(each.element == tensor.element for each in tensor.parts):
        verdicts = {verdict for _, verdict in verify(folder, tensor.parts, index.is_big_endian)}
        if verdicts <= {"sound", "nan"}:
            yield tensor_bytes(next(read_tensors(folder, [(tensor.key, tensor.slice)])))


def _chunks(ids: Numbering, tensor: _Tensor) -> Iterator[Array]:
    with suppress(OSError, ValueError):
        for data in _stored_bytes(ids, tensor):
            if tensor.element == "bf16":
                yield (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)
            else:
                yield np.frombuffer(data, NUMPY_TYPES[tensor.element])


def _array(ids: Numbering, tensor: _Tensor) -> Array | None:
    with suppress(ValueError):
        return np.resize(np.concatenate(list(_chunks(ids, tensor))), tensor.shape)
    return None


def stored_magnitude(ids: Numbering) -> Iterable[Row]:
    for tensor in _tensors(ids):
        if tensor.element in _FLOATS:
            has_some, has_all = not tensor.size, tensor.size <= _LARGEST_WHOLE
            for extents in map(_extents, _chunks(ids, tensor)):
                has_some, has_all = has_some or "some" in extents, has_all and "all" in extents
                if has_some and not has_all:
                    break
            if has_some:
                yield from ((tensor.key, tensor.slice, each) for each in (("some", "all") if has_all else ("some",)))


@shared
def _assumed(ids: Numbering) -> dict[Value, tuple[str, str]]:
    restored = {
        data_results(ids.op_list[op])[index]: (key, slice) for op, index, key, slice, _ in checkpoint_of(ids).restores
    }
    for op in ids.by_name.get("tfg.Identity", ()):
        if (operands := data_operands(op)) and operands[0] in restored:
            restored.update(dict.fromkeys(data_results(op), restored[operands[0]]))
    assignments = (data_operands(op) for op, _ in ids.named(("tfg.Assign", "tfg.AssignVariableOp").__contains__))
    return {each[0]: restored[each[1]] for each in assignments if len(each) == 2 and each[1] in restored}


def assumed_tensor(ids: Numbering) -> Iterable[Row]:
    assumed = _assumed(ids).items()
    return [(ids.ops[value.owner], *tensor) for value, tensor in assumed if isinstance(value.owner, Operation)]


def assumed_magnitude(ids: Numbering) -> Iterable[Row]:
    tensors = {each[:2]: each for each in _tensors(ids) if each.element in NUMPY_TYPES}
    stored = {
        value: Stored(tensor.shape, tensor.size, partial(_array, ids, tensor))
        for value, name in _assumed(ids).items()
        if (tensor := tensors.get(name)) and tensor.size <= _LARGEST_WHOLE
    }
    terms = Terms(ids.module, graph_nodes(ids), stored)
    computed = (term for term in dict.fromkeys(terms.of.values()) if not isinstance(term.source, Stored))
    arrays = ((term, terms.array(term)) for term in computed)
    extents = {term: _extents(array) for term, array in arrays if array is not None and array.dtype.kind in "fc"}
    return [(ids.values[value], extent) for value, term in terms.of.items() for extent in extents.get(term, ())]


TABLES = (stored_magnitude, assumed_tensor, assumed_magnitude)
