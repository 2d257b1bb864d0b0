"""Facts of where the reshapes of merged requests put the rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from tfacts.facts.batching import unfolding_of
from tfacts.facts.batching_axes import step_nodes
from tfacts.facts.numbering import Numbering, Row
from tfacts.inference.sizes import Polynomial, Size, divide_exactly, multiply, product
from tfacts.inference.tensors import UNKNOWN

if TYPE_CHECKING:
    from tfacts.facts.unfolding import Step

_MOST_STRIDES = 16  # for one size of a dimension


def reshaped_rows(ids: Numbering) -> Iterable[Row]:
    """A stride that one reshape gives to a dimension is tried for the later ones."""
    strides: defaultdict[Size, dict[Size, None]] = defaultdict(dict)
    for step, node in step_nodes(ids, ["Reshape"]):
        if not node.operands or not node.results:
            continue
        batch = step.activation.batch
        before, after = node[0].shape or (), step.activation.context.tensors.get(node.results[0], UNKNOWN).shape or ()
        for axis, factor in _multiples(before, batch):
            for stride in {1: None, factor: None, **strides[factor]}:
                distance = multiply(stride, product(before[axis + 1 :]))
                for to, to_factor in _multiples(after, batch):
                    to_stride = divide_exactly(distance, product(after[to + 1 :]))
                    if divide_exactly(to_factor, to_stride) is not None:
                        if len(strides[to_factor]) < _MOST_STRIDES:
                            strides[to_factor][to_stride] = None
                        layouts = _layout(ids, step, factor, stride), _layout(ids, step, to_factor, to_stride)
                        yield step.point, axis, layouts[0], to, layouts[1]


def _multiples(shape: tuple[Size, ...], batch: Size) -> Sequence[tuple[int, Size]]:
    """The first axis whose size is a multiple of the batch size, if there is one, and the factor."""
    factors = ((axis, divide_exactly(size, batch)) for axis, size in enumerate(shape) if isinstance(size, Polynomial))
    return [(axis, factor) for axis, factor in factors if factor is not None][:1]


def _layout(ids: Numbering, step: Step, factor: Size, stride: Size) -> str:
    return "plain" if factor == 1 else unfolding_of(ids).spell(stride, step.activation)


TABLES = (reshaped_rows,)
