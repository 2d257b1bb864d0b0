"""A numeric constant as a NumPy array, and back. This module imports NumPy, so import it on use."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfacts.formats.constants import add_constant, new_tensor
from tfacts.formats.dtypes import DATA_TYPES
from tfacts.formats.malformed import Malformed
from tfacts.formats.tensor_export import constant_tensor
from tfacts.formats.tensors import content_fault, has_known_shape, sizes_of, tensor_bytes
from tfacts.ir.core import Module

NUMPY_TYPES = {
    "i1": np.dtype("?"),
    **{f"f{8 * width}": np.dtype(f"<f{width}") for width in (2, 4, 8)},
    **{f"i{8 * width}": np.dtype(f"<i{width}") for width in (1, 2, 4, 8)},
    **{f"ui{8 * width}": np.dtype(f"<u{width}") for width in (1, 2, 4, 8)},
    **{f"complex<f{4 * width}>": np.dtype(f"<c{width}") for width in (8, 16)},
}
_ELEMENTS = {dtype: element for element, dtype in NUMPY_TYPES.items()}


def read_array(module: Module, attribute: str) -> NDArray[Any] | None:
    """A read-only array. None if the attribute is no valid constant, or NumPy lacks its type."""
    tensor = constant_tensor(module, attribute)
    if tensor is None or tensor.dtype not in DATA_TYPES or not has_known_shape(tensor):
        return None
    dtype, sizes = NUMPY_TYPES.get(DATA_TYPES[tensor.dtype].element), sizes_of(tensor)
    if dtype is None or content_fault(tensor):
        return None
    try:
        flat = np.frombuffer(tensor_bytes(tensor) if prod(sizes) else b"", dtype)
        return flat.reshape(sizes) if flat.size == prod(sizes) else np.broadcast_to(flat[0], sizes)
    except (Malformed, ValueError):  # NumPy limits the rank and the size.
        return None


def add_array(module: Module, array: NDArray[Any]) -> str:
    """The attribute that stands for the array in this module. Its dtype is one of `NUMPY_TYPES`."""
    return add_constant(module, new_tensor(_ELEMENTS[array.dtype], array.shape, array.tobytes()))
