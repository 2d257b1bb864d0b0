"""Where the ops of an imported module come from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tfacts.diagnostics import Source
from tfacts.ir.attributes import quote
from tfacts.ir.core import Location


class Selection(NamedTuple):
    """Which graph of a model to read. `inputs` and `outputs` replace its signatures, and `init` its init op."""

    tags: Sequence[str] | None = None
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    init: Sequence[str] = ()


class GraphSource(Source):
    """An offset stands for a node, a function or an entry point. A node's label is `node` or `node@function`."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "")
        self.labels: list[str] = []

    def locate(self, label: str) -> Location:
        self.labels.append(label)
        return Location(self, len(self.labels) - 1, quote(label) if label else "unknown")

    def line_and_column(self, offset: int) -> tuple[int, int]:
        return 0, 0

    def describe(self, offset: int) -> str:
        label = self.labels[offset]
        return f"{self.name}:{label if label.isprintable() else quote(label)}" if label else self.name
