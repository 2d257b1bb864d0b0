"""Lays shares out as nested rectangles whose areas follow their bytes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from tfacts.reports.show.shares import Share, largest_first, merged

# In pixels at the nominal size. The smallest area also bounds the number of tiles.
_SMALLEST_AREA = 900
_SMALLEST_SCOPE = 120, 80  # A smaller scope is one tile.
_TITLE_HEIGHT = 20


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Tile(NamedTuple):
    share: Share
    box: Box  # in percent of the space that it shares with its siblings
    tiles: list[Tile]


def lay_out(shares: Sequence[Share], width: float, height: float) -> list[Tile]:
    total = sum(share.bytes for share in shares)
    visible = [share for share in shares if share.bytes / total * width * height >= _SMALLEST_AREA]
    small = [share for share in shares if share.bytes / total * width * height < _SMALLEST_AREA]
    if len(small) > 1 and len({share.style for share in small}) == 1:
        small = [merged(f"{len(small):,} more", "Smaller ones", small)._replace(parts=())]
    tiles = []
    for share, box in _split([*largest_first(visible), *small], Box(0, 0, width, height)):
        opens = share.parts and box.width >= _SMALLEST_SCOPE[0] and box.height >= _SMALLEST_SCOPE[1]
        inner = lay_out(share.parts, box.width, box.height - _TITLE_HEIGHT) if opens else []
        percent = (round(100 * length / whole, 3) for length, whole in zip(box, (width, height) * 2, strict=True))
        tiles.append(Tile(share, Box(*percent), inner))
    return tiles


def _split(shares: Sequence[Share], box: Box) -> Iterator[tuple[Share, Box]]:
    """Cut the longer side in two, as near to half of the bytes as the order allows. That keeps tiles nearly square."""
    if len(shares) == 1:
        yield shares[0], box
        return
    *sums, total = accumulate(share.bytes for share in shares)
    count = 1 + min(range(len(sums)), key=lambda index: abs(2 * sums[index] - total))
    fraction, (left, top, width, height) = sums[count - 1] / total, box
    if width >= height:
        cut = width * fraction
        first, second = Box(left, top, cut, height), Box(left + cut, top, width - cut, height)
    else:
        cut = height * fraction
        first, second = Box(left, top, width, cut), Box(left, top + cut, width, height - cut)
    yield from _split(shares[:count], first)
    yield from _split(shares[count:], second)
