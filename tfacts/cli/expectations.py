"""Compares diagnostics with the `expected-error` comments of a lit test."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfacts.support.diagnostics import Diagnostic, InputError, Source

_EXPECTATION = re.compile(
    r"expected-(error|warning|remark|note)(-re)? *(?:@([+-][0-9]{1,9}|above|below))? *\{\{(.*)\}\}"
)


class _Expectation(NamedTuple):
    place: str  # Where the comment is.
    line: int  # The line at which it expects a diagnostic.
    severity: str
    text: str
    pattern: re.Pattern[str]


def unmet_expectations(source: Source, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """An error for each diagnostic that no comment expects, notes aside, and for each comment that none meets."""
    expectations, unmet = list(_expectations(source)), []
    met: set[_Expectation] = set()
    for place, severity, message in diagnostics:
        matching = [
            each
            for each in expectations
            if place.startswith(f"{source.name}:{each.line}:")
            and each.severity == severity
            and each.pattern.search(message)
        ]
        met.update(matching)
        if not matching and severity != "note":
            unmet.append(Diagnostic(place, "error", f"unexpected {severity}: {message}"))
    missing = (each for each in expectations if each not in met)
    return unmet + [
        Diagnostic(each.place, "error", f'expected {each.severity} "{each.text}" was not produced') for each in missing
    ]


def _expectations(source: Source) -> Iterator[_Expectation]:
    found = {
        number: match for number, text in enumerate(source.text.split("\n"), 1) if (match := _EXPECTATION.search(text))
    }
    for number, match in found.items():
        severity, is_pattern, where, text = match.groups()
        step = {"above": -1, "below": 1}.get(where, 0)
        line = number + (step or int(where or 0))
        while step and line in found:
            line += step
        place = f"{source.name}:{number}:{match.start() + 1}"
        parts = re.split(r"\{\{(.*?)\}\}", text) if is_pattern else [text]
        try:
            pattern = re.compile("".join(f"(?:{part})" if i % 2 else re.escape(part) for i, part in enumerate(parts)))
        except re.error as error:
            raise InputError(place, f"malformed pattern: {error.msg}") from None
        yield _Expectation(place, line, severity, text, pattern)
