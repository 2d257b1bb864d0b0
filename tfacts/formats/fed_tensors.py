"""What TensorFlow makes of a TensorProto that a request, or the default of a signature, feeds."""

from __future__ import annotations

from typing import NamedTuple

from tfacts.formats.dtypes import DATA_TYPES, dtype_name
from tfacts.formats.messages import Message
from tfacts.formats.tensors import content_fault, sizes_of
from tfacts.ir.types import element_count

_MOST_DIMENSIONS = 254


class FedTensor(NamedTuple):
    dtype: str  # empty if the message does not parse as a tensor
    shape: tuple[int, ...] = ()


def fed_tensor(tensor: Message) -> FedTensor:
    sizes = sizes_of(tensor)
    has_valid_shape = len(sizes) <= _MOST_DIMENSIONS and min(sizes, default=0) >= 0 and element_count(sizes) < 2**63
    if not has_valid_shape or tensor.dtype not in DATA_TYPES or content_fault(tensor):
        return FedTensor("")
    return FedTensor(dtype_name(DATA_TYPES[tensor.dtype].element), tuple(sizes))
