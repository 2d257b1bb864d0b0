"""A file that is fetched by ranges."""

from __future__ import annotations

import errno
import io
import os
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import BinaryIO, TypeAlias, cast

# Gives exactly so many bytes from an offset, or raises `InputError`.
Fetch: TypeAlias = Callable[[int, int], bytes]

SMALL_FILE = 64 << 10  # It is fetched whole.
FIRST_BLOCK = 1 << 20
_LARGEST_BLOCK = 8 << 20


def open_ranges(size: int, fetch: Fetch) -> BinaryIO:
    return cast(BinaryIO, RangeFile(size, fetch))


class RangeFile(io.BufferedIOBase):
    """Holds one block. Blocks double while the reading goes straight on, so a long read takes few requests."""

    def __init__(self, size: int, fetch: Fetch, first_block: int = FIRST_BLOCK) -> None:
        self.size = size
        self.first_block = first_block
        self.stops: Sequence[int] = ()  # No block reads ahead past one of these offsets, which are in order.
        self._fetch = fetch
        self._position = 0
        self._start, self._block = 0, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self.size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._position = position
        return position

    def read(self, size: int | None = -1) -> bytes:
        end = self.size if size is None or size < 0 else min(self._position + size, self.size)
        read = io.BytesIO()
        while self._position < end:
            if not 0 <= self._position - self._start < len(self._block):
                self._load(end)
            self._position += read.write(memoryview(self._block)[self._position - self._start : end - self._start])
        return read.getvalue()

    def _load(self, wanted_end: int) -> None:
        start = 0 if self.size <= SMALL_FILE else self._position
        goes_on = start == self._start + len(self._block)
        ahead = max(self.first_block, 2 * len(self._block) if goes_on else 0)
        following = bisect_right(self.stops, start)
        stop = self.stops[following] if following < len(self.stops) else self.size
        end = self.size if self.size <= SMALL_FILE else max(wanted_end, min(start + ahead, stop))
        self._block = b""  # It is freed before the next one comes.
        self._start, self._block = start, self._fetch(start, min(end, start + _LARGEST_BLOCK, self.size) - start)
