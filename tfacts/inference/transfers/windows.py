"""How a convolution or a pool slides its window over an image."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tfacts.inference.node import Conflict, Node, NotInferred
from tfacts.inference.sizes import Size, add, divide_exactly, is_nonnegative, multiply, subtract
from tfacts.inference.tensors import shape_text

_CHANNELS_FIRST, _CHANNELS_LAST = ("NCHW", "NCDHW", "CHANNELS_FIRST"), ("NHWC", "NDHWC", "CHANNELS_LAST")


class Layout(NamedTuple):
    """The axes of a batch of images."""

    rank: int
    channels: int
    spatial: range

    @classmethod
    def last(cls, rank: int) -> Layout:
        return cls(rank, rank - 1, range(1, rank - 1))

    @classmethod
    def of(cls, node: Node, rank: int) -> Layout:
        if (data_format := node.string("data_format")) not in _CHANNELS_FIRST + _CHANNELS_LAST:
            raise NotInferred
        return cls(rank, 1, range(2, rank)) if data_format in _CHANNELS_FIRST else cls.last(rank)


def slide(
    node: Node,
    shape: Sequence[Size],
    layout: Layout,
    window: Sequence[Size],
    strides: Sequence[int],
    dilations: Sequence[int] | None = None,
) -> list[Size]:
    """The shape with the number of positions of the window on each spatial axis, which are all that `window` has."""
    padding = node.string("padding")
    pads = node.integers("explicit_paddings", 2 * layout.rank) if padding == "EXPLICIT" else (0,) * 2 * layout.rank
    if padding not in ("SAME", "VALID", "EXPLICIT") or min(strides) < 1 or min(dilations or (1,)) < 1 or min(pads) < 0:
        raise NotInferred
    sizes = list(shape)
    for axis, width in zip(layout.spatial, window, strict=True):
        starts = shape[axis]
        if padding != "SAME":
            reach = multiply(subtract(width, 1), dilations[axis] if dilations else 1)
            starts = subtract(add(starts, pads[2 * axis] + pads[2 * axis + 1]), reach)
        stride = strides[axis]
        if not isinstance(starts, int):
            sizes[axis] = starts if stride == 1 else divide_exactly(starts, stride) if is_nonnegative(starts) else None
        elif starts + stride - 1 > -stride:  # The kernel rounds towards zero, and refuses only a negative size.
            sizes[axis] = max(0, (starts + stride - 1) // stride)
        else:
            raise Conflict(
                f"a window of {shape_text(tuple(window))} does not fit in the shape {shape_text(tuple(shape))}"
            )
    return sizes
