"""Lets the steps of one job share what they learn of stores and archives. The next job looks afresh."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tfacts.support.diagnostics import InputError
from tfacts.support.trees import Tree

_MOST_KEPT = 8
_kept: ContextVar[dict[str, Tree | InputError] | None] = ContextVar("kept", default=None)


@contextmanager
def one_snapshot() -> Iterator[None]:
    """In this block, a folder of a store is listed once, and an archive is scanned once."""
    outer = _kept.get()
    token = _kept.set({} if outer is None else outer)
    try:
        yield
    finally:
        _kept.reset(token)


def shared_tree(name: str, make: Callable[[], Tree]) -> Tree:
    """A failure is shared too, so that nobody waits for it twice."""
    if (kept := _kept.get()) is None:
        return make()
    try:
        found = kept.pop(name) if name in kept else make()
    except InputError as error:
        found = InputError.of(error.diagnostics)  # The original holds on to all that its frames do.
    kept[name] = found
    if len(kept) > _MOST_KEPT:
        del kept[next(iter(kept))]
    if isinstance(found, InputError):
        raise InputError.of(found.diagnostics)
    return found
