"""Where the ops of an imported module come from."""

from __future__ import annotations

from tfacts.diagnostics import Source
from tfacts.ir.attributes import quote
from tfacts.ir.core import Location


class GraphSource(Source):
    """An offset stands for a node, a function or an entry point, which is named as `node@function`."""

    def __init__(self, name: str, message: object) -> None:
        super().__init__(name, "")
        self.message = message  # all of the file
        self.labels: list[str] = []
        self.parts: list[object] = []  # the message behind each label

    def locate(self, label: str, part: object) -> Location:
        self.labels.append(label)
        self.parts.append(part)
        return Location(self, len(self.labels) - 1, quote(label) if label else "unknown")

    def line_and_column(self, offset: int) -> tuple[int, int]:
        return 0, 0

    def describe(self, offset: int) -> str:
        label = self.labels[offset]
        return f"{self.name}:{label if label.isprintable() else quote(label)}" if label else self.name
