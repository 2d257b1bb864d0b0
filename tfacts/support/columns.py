"""Rows that are made by column, for a reader that keeps them so."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any


class ByColumn(Iterable[tuple[Any, ...]]):
    """The columns are equally long, and are never edited. No tuple is made unless the rows are iterated."""

    def __init__(self, *columns: list[Any]) -> None:
        self.columns = columns

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return zip(*self.columns, strict=True)
