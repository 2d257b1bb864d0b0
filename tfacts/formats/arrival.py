"""How a module's file was found and read, which its message does not show."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tfacts.formats.versions import Version
from tfacts.ir.core import Module
from tfacts.support.diagnostics import Source


class Objection(NamedTuple):
    """What the C++ parser refuses in a text that can still be read. It holds nothing of the text."""

    line: int
    cause: str


class Arrival(NamedTuple):
    versions: Sequence[Version] = ()  # those among which the model was chosen
    objection: Objection | None = None


# A module's copies and rewrites share its source.
_BY_SOURCE: WeakKeyDictionary[Source, Arrival] = WeakKeyDictionary()


def record_arrival(module: Module, arrival: Arrival) -> None:
    _BY_SOURCE[module.root.location.source] = arrival


def arrival_of(module: Module) -> Arrival:
    return _BY_SOURCE.get(module.root.location.source, Arrival())
