"""Facts of the shapes and small constants that inference finds, which hold in every context."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from tfacts.facts.checkpoint import restored_shapes
from tfacts.facts.numbering import Numbering, Row
from tfacts.inference.tensors import Tensor, shape_text

if TYPE_CHECKING:
    from tfacts.inference.contexts import Inference

LARGEST_NUMBER = 2**31 - 1  # that every build of Soufflé can hold
_INFERENCES: WeakKeyDictionary[Numbering, dict[bool, Inference]] = WeakKeyDictionary()


def inference_of(ids: Numbering, *, merged: bool = False) -> Inference:
    """Inference runs when the first of its facts is needed."""
    from tfacts.inference.run import infer

    known = _INFERENCES.setdefault(ids, {})
    if merged not in known:
        known[merged] = infer(ids.module, restored_shapes(ids), merged=merged)
    return known[merged]


def _tensors(ids: Numbering) -> Iterator[tuple[int, Tensor]]:
    return ((ids.values[value], tensor) for value, tensor in inference_of(ids).tensors.items())


def value_shape(ids: Numbering) -> Iterable[Row]:
    spell = cache(shape_text)
    return [(value, spell(tensor.shape)) for value, tensor in _tensors(ids) if tensor.shape is not None]


def value_rank(ids: Numbering) -> Iterable[Row]:
    return [(value, len(tensor.shape)) for value, tensor in _tensors(ids) if tensor.shape is not None]


def value_dim(ids: Numbering) -> Iterable[Row]:
    return [
        (value, axis, size)
        for value, tensor in _tensors(ids)
        for axis, size in enumerate(tensor.shape or ())
        if isinstance(size, int) and size <= LARGEST_NUMBER
    ]


TABLES = (value_shape, value_rank, value_dim)
