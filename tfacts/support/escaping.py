"""Names come from the model, and may hold anything. These make them safe to show."""

from __future__ import annotations

import json
import re

_SURROGATE = re.compile("[\ud800-\udfff]")
# CI runners obey `::command` at the start of a line of the log, and `##[command]` anywhere in one.
_LOG_COMMAND = re.compile(r"^( *):(?=:)|#(?=#(?:vso)?\[)", re.MULTILINE)
_LONGEST_EXCERPT = 80


def printable(text: object) -> str:
    """One line, with a backslash escape for each character that a terminal would obey or XML would refuse."""
    line = str(text)
    return line if line.isprintable() else "".join(c if c.isprintable() else _escaped(c) for c in line)


def printable_lines(text: str) -> list[str]:
    return [printable(line) for line in text.rstrip("\n").split("\n")]


def defuse_commands(text: str) -> str:
    return _LOG_COMMAND.sub(lambda match: f"{match[0][:-1]}\\x{ord(match[0][-1]):02x}", text)


def excerpt(text: str) -> str:
    """Enough of a word or a line to find it by."""
    return text if len(text) <= _LONGEST_EXCERPT else f"{text[:_LONGEST_EXCERPT]}..."


def dump_json(document: object) -> str:
    """Format as ASCII JSON. Strict parsers refuse lone surrogates, so those are escaped as `printable` does it."""
    text = json.dumps(document, indent=2, ensure_ascii=False)
    text = _SURROGATE.sub(lambda match: "\\" + _escaped(match[0]), text)
    return re.sub(r"[^\n -~]+", lambda match: json.dumps(match[0])[1:-1], text) + "\n"


def _escaped(character: str) -> str:
    if "\udc80" <= character <= "\udcff":  # stands for a byte that is not UTF-8
        return f"\\x{ord(character) - 0xDC00:02x}"
    return repr(character)[1:-1]
