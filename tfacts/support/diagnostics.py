"""Source text, places in it, and the errors that point at them."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, Self

from tfacts.support.escaping import printable


class Source:
    """A named text."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_and_column(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def describe(self, offset: int) -> str:
        line, column = self.line_and_column(offset)
        return f"{self.name}:{line}:{column}"

    def annotation_at(self, offset: int) -> str | None:
        """What MLIR's `loc(...)` says of this place, if that is not its line and column."""
        return None


class Place(NamedTuple):
    """A position in a source. It prints as `file:line:col`."""

    source: Source
    offset: int

    def __str__(self) -> str:
        return self.source.describe(self.offset)


class Diagnostic(NamedTuple):
    place: str
    severity: str
    message: str

    def __str__(self) -> str:
        return f"{printable(self.place)}: {self.severity}: {self.message}"


class TfactsError(Exception):
    """An error with a place and a cause. `str()` gives the text that the command line prints."""

    exit_code = 2

    def __init__(self, place: object, message: str, notes: Sequence[tuple[object, str]] = ()) -> None:
        self.diagnostics = [Diagnostic(str(place), "error", message)]
        self.diagnostics += [Diagnostic(str(where), "note", note) for where, note in notes]
        super().__init__(str(place), message)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))

    @classmethod
    def of(cls, diagnostics: Sequence[Diagnostic]) -> Self:
        """One exception for several errors, each followed by its notes."""
        error = cls(diagnostics[0].place, diagnostics[0].message)
        error.diagnostics = list(diagnostics)
        return error


class InputError(TfactsError):
    """The input or the call could not be understood."""


class RewriteRefused(TfactsError):
    """A pass understood the module and will not rewrite it."""

    exit_code = 1


def suggestion(name: str, known: Iterable[str]) -> str:
    """A "did you mean" ending for a message, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(name, sorted(known), n=1)
    return f"; did you mean '{close[0]}'?" if close else ""
