"""Seeks in a gzip stream, without keeping what it holds."""

from __future__ import annotations

import zlib
from bisect import bisect_right
from typing import Any, NamedTuple

from tfacts.formats.storage.ranges import RangeFile

GZIP_MAGIC = b"\x1f\x8b"
_GZIP_FORMAT = 31
_INPUT_BYTES, _OUTPUT_BYTES = 32 << 10, 1 << 20
# A restart takes up to 72 kB. There is one at each of these distances, and a closer one where a file starts.
_SPACING, _MARK_SPACING = 32 << 20, 1 << 20


class _Restart(NamedTuple):
    position: int  # in the output
    offset: int  # in the compressed file
    waiting: bytes  # what was read before that offset, and is not yet inflated
    inflater: Any


class GzipStream:
    """It keeps copies of the inflater along the way, and a seek starts from the nearest. `gzip` would start at 0."""

    def __init__(self, file: RangeFile) -> None:
        self._file = file
        self._restarts = [_Restart(0, 0, b"", zlib.decompressobj(_GZIP_FORMAT))]
        self._resume(self._restarts[0])

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> int:
        nearest = self._restarts[bisect_right(self._restarts, position, key=lambda each: each.position) - 1]
        if not nearest.position <= self._position <= position:
            self._resume(nearest)
        while self._position < position and self._inflate(position - self._position):
            pass
        return self._position

    def read(self, size: int) -> bytes:
        """Raises `EOFError` if the stream is cut short, and `zlib.error` if it is corrupt."""
        pieces, end = [], self._position + size
        while self._position < end and (piece := self._inflate(end - self._position)):
            pieces.append(piece)
        return b"".join(pieces)

    def mark(self, spacing: int = _MARK_SPACING) -> None:
        """Make it cheap to come back here."""
        if self._position >= self._restarts[-1].position + spacing:
            self._restarts.append(_Restart(self._position, self._file.tell(), self._waiting, self._inflater.copy()))

    def _resume(self, restart: _Restart) -> None:
        self._position, self._waiting, self._inflater = restart.position, restart.waiting, restart.inflater.copy()
        self._file.seek(restart.offset)

    def _inflate(self, most: int) -> bytes:
        """Some bytes, or none at the end."""
        self.mark(_SPACING)
        while True:
            self._waiting = self._waiting or self._file.read(_INPUT_BYTES)
            if self._inflater.eof:  # Another stream may follow, or padding.
                if not self._waiting.startswith(GZIP_MAGIC[:1]):
                    return b""
                self._inflater = zlib.decompressobj(_GZIP_FORMAT)
            if not self._waiting:
                raise EOFError
            piece: bytes = self._inflater.decompress(self._waiting, min(most, _OUTPUT_BYTES))
            self._waiting = self._inflater.unused_data if self._inflater.eof else self._inflater.unconsumed_tail
            if piece:
                self._position += len(piece)
                return piece
