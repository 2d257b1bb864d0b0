"""The masked CRC-32C that TensorFlow stores in its files."""

from __future__ import annotations

from collections.abc import Callable

import google_crc32c

# Gives the CRC of all the bytes so far, from that of the earlier ones. The CRC of no bytes is 0.
extend_crc: Callable[[int, bytes], int] = google_crc32c.extend


def mask(crc: int) -> int:
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def masked_crc(data: bytes) -> int:
    return mask(extend_crc(0, data))
