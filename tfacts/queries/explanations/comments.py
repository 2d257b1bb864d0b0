"""Makes a sentence of a row that has no phrase, from the comment on its relation."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import takewhile

from tfacts.datalog.engine import Declaration

# What comments call a column whose own name they do not use.
_NOUNS = {"entry": "entry point|signature", "op": "op|node|call", "resource": "resource|variable|table"}
_SENTENCE_END = re.compile(r"\.(?: |$)")


def first_sentence(declaration: Declaration) -> str:
    """Of the `///` comment, or else of the plain one. It is empty if that only refers to another relation."""
    source, offset = declaration.at
    above = takewhile(lambda line: line.startswith("//"), source.text[:offset].split("\n")[-2::-1])
    comment = declaration.doc or " ".join(line.lstrip("/ ") for line in reversed(list(above)))
    return "" if comment.startswith("As `") else _SENTENCE_END.split(comment)[0]


def filled(sentence: str, words: Mapping[str, str], named: Mapping[str, bool]) -> str:
    """Puts each column's `words` where the sentence speaks of it, and lists the other columns at its end.

    If a column is `named`, its words replace "the op". Otherwise they follow their noun, as in "the rank 2".
    """
    nouns = {column: _NOUNS.get(column, column.replace("_", " ")) for column in words}
    # After a possessive, a word in backticks is an attribute, as in "the op's `value`".
    mentions = (rf"(?<!'s )`({re.escape(column)})`|\b(?:[Tt]he|[Tt]his) ({noun})\b" for column, noun in nouns.items())
    left = dict(words)

    def replace(match: re.Match[str]) -> str:
        assert match.lastindex
        column = list(words)[(match.lastindex - 1) // 2]
        is_in_backticks = match.lastindex % 2 == 1
        if left.pop(column, None) is None and not is_in_backticks:
            return match[0]
        return words[column] if is_in_backticks or named[column] else f"the {match[match.lastindex]} {words[column]}"

    sentence = re.sub(r"^[A-Z](?=[a-z]* )", lambda first: first[0].lower(), sentence)
    sentence = re.sub("|".join(mentions), replace, sentence) if words else sentence
    rest = ", ".join(f"{column.replace('_', ' ')}: {text}" for column, text in left.items())
    return f"{sentence} ({rest})" if rest else sentence
