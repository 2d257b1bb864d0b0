"""The slices in which a partitioned tensor is stored and restored."""

from __future__ import annotations

import re
from typing import NamedTuple

from tfacts.ir.types import element_count

ALL = -1  # as a length
_NUMBER = r"\+?[0-9]{1,18}"
_EXTENT = rf"(?:-|{_NUMBER},{_NUMBER})"
_SHAPE_AND_SLICE = re.compile(rf"((?:{_NUMBER} )+)({_EXTENT}(?::{_EXTENT})*)")


class Slice(NamedTuple):
    whole: tuple[int, ...]  # the shape of the tensor
    extents: tuple[tuple[int, int], ...]  # a start and a length in each dimension

    @classmethod
    def all_of(cls, shape: tuple[int, ...]) -> Slice:
        return cls(shape, ((0, ALL),) * len(shape))

    @property
    def is_valid(self) -> bool:
        return len(self.extents) == len(self.whole) and all(
            0 <= start <= stop <= size for (start, stop), size in zip(self.bounds, self.whole, strict=True)
        )

    @property
    def bounds(self) -> tuple[tuple[int, int], ...]:
        """The start and the stop in each dimension."""
        pairs = zip(self.extents, self.whole, strict=True)
        return tuple((start, size if length == ALL else start + length) for (start, length), size in pairs)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(stop - start for start, stop in self.bounds)

    def overlap(self, other: Slice) -> int:
        """How many elements lie in both."""
        pairs = zip(self.bounds, other.bounds, strict=True)
        return element_count(max(0, min(one[1], two[1]) - max(one[0], two[0])) for one, two in pairs)

    def key(self, name: bytes) -> bytes:
        """The key under which this slice of a tensor is stored."""
        escaped = b"\x00\xff".join(part.replace(b"\xff", b"\xff\x00") for part in name.split(b"\x00"))
        numbers = (_ordered(number) for extent in self.extents for number in extent)
        return b"\x00" + escaped + b"\x00\x01\x01" + bytes([len(self.extents)]) + b"".join(numbers)


def parse_slice(text: str) -> Slice | None:
    """Read a restore op's `shape_and_slices`, such as `200 3 0,100:-`. None if TensorFlow would refuse it."""
    if not (match := _SHAPE_AND_SLICE.fullmatch(text)):
        return None
    pairs = (each.split(",") for each in match[2].replace("-", f"0,{ALL}").split(":"))
    found = Slice(tuple(map(int, match[1].split())), tuple((int(start), int(length)) for start, length in pairs))
    return found if found.is_valid and all(length for _, length in found.extents) else None


def _ordered(number: int) -> bytes:
    """An encoding whose bytes sort as the numbers do."""
    size = max(number, ~number).bit_length() // 7 + 1
    marker = (1 << size) - 1 << 7 * size
    return (number % (1 << 8 * size) ^ marker).to_bytes(size, "big")
