"""Keeps names and messages plain text in GitHub's Markdown."""

from __future__ import annotations

import re

from tfacts.support.escaping import printable

_PLAIN_WORD = re.compile(r"""["'(]*[^\W_](?:[^\W_]|[-'"(),;]|(?<=[0-9])\.(?=[0-9]))*""")


def prose(text: str) -> str:
    """A quoted or unusual word becomes code. A backslash would not stop a mention, an emoji or a bare link."""

    def word(match: re.Match[str]) -> str:
        stem = match[0].rstrip(".,:;")
        punctuation = match[0][len(stem) :]
        if quoted := re.fullmatch("'(.+)'", stem):
            return code(quoted[1]) + punctuation
        return match[0] if not stem or _PLAIN_WORD.fullmatch(stem) else code(stem) + punctuation

    return re.sub(r"\S+", word, printable(text))


def code(value: object) -> str:
    text = printable(value) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
