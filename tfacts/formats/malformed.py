"""The error for what has no protobuf form."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from tfacts.support.diagnostics import RewriteRefused


class Malformed(Exception):
    """A message is invalid, or cannot be built. The code that catches this adds the location."""


@contextmanager
def refusing_at(place: object) -> Iterator[None]:
    """Report a failed export at `place`. Protobuf raises ValueError for a non-UTF-8 name or an oversized number."""
    try:
        yield
    except (Malformed, ValueError) as error:
        raise RewriteRefused(place, str(error)) from None
