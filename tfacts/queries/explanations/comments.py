"""Makes a sentence of a row that has no phrase, from the comment on its relation."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import takewhile
from typing import NamedTuple

from tfacts.datalog.engine import Declaration

# What comments call a column whose own name they do not use.
_NOUNS = {"entry": "entry point|signature", "op": "op|node|call", "resource": "resource|variable|table"}
_SENTENCE_END = re.compile(r"\.(?: |$)")


class Mention(NamedTuple):
    words: str
    is_name: bool  # A name replaces "the op". Other words follow their noun, as in "the rank 2".


def first_sentence(declaration: Declaration) -> str:
    """Of the `///` comment, or else of the plain one. It is empty if that only refers to another relation."""
    source, offset = declaration.at
    above = takewhile(lambda line: line.startswith("//"), source.text[:offset].split("\n")[-2::-1])
    comment = declaration.doc or " ".join(line.lstrip("/ ") for line in reversed(list(above)))
    return "" if comment.startswith("As `") else _SENTENCE_END.split(comment)[0]


def filled(sentence: str, columns: Mapping[str, Mention]) -> str:
    """Puts each column where the sentence first speaks of it, and lists the others at its end."""
    left = dict(columns)

    def replace(match: re.Match[str]) -> str:
        assert match.lastindex
        column, is_in_backticks = list(columns)[(match.lastindex - 1) // 2], match.lastindex % 2 == 1
        if left.pop(column, None) is None and not is_in_backticks:
            return match[0]
        words, is_name = columns[column]
        return words if is_in_backticks or is_name else f"the {match[match.lastindex]} {words}"

    sentence = re.sub(r"^[A-Z](?=[a-z]* )", lambda first: first[0].lower(), sentence)
    sentence = re.sub("|".join(map(_pattern, columns)), replace, sentence) if columns else sentence
    rest = ", ".join(f"{column.replace('_', ' ')}: {each.words}" for column, each in left.items())
    return f"{sentence} ({rest})" if rest else sentence


def _pattern(column: str) -> str:
    """Two groups: the column in backticks, and its noun. What follows a possessive is an attribute, and no column."""
    noun = _NOUNS.get(column) or re.escape(column.replace("_", " "))
    return rf"(?<!'s )`({re.escape(column)})`|\b(?:[Tt]he|[Tt]his) ({noun})\b"
