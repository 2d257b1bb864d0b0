"""A cursor in MLIR text. It always rests on a token: each step skips the spaces and comments after it."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from tfacts.diagnostics import InputError, Place, Source
from tfacts.ir.attributes import BARE_NAME, STRING

T = TypeVar("T")

SPACE = r"(?:\s++|//[^\n]*+)*+"
_SPACE = re.compile(SPACE)
_WORD = re.compile(BARE_NAME)
_NEXT_TOKEN = re.compile(r"[%@^#!]?[\w$.]{1,40}|.", re.DOTALL)
_BRACKETS = re.compile(rf'{STRING}|->|>=|[\[\](){{}}<>"]')
_CLOSERS = dict(zip("[({<", "])}>", strict=True))


class Scanner:
    def __init__(self, source: Source, stretch: range) -> None:
        self.source = source
        self.text = source.text
        self.end = stretch.stop
        self.position = stretch.start
        self.token_end = stretch.start  # where the last token ended
        self.move_to(stretch.start)

    def move_to(self, offset: int) -> None:
        self.token_end = offset
        space = _SPACE.match(self.text, offset, self.end)
        assert space
        self.position = space.end()

    def error(self, message: str, offset: int | None = None) -> InputError:
        return InputError(Place(self.source, self.position if offset is None else offset), message)

    def expected(self, what: str) -> InputError:
        token = _NEXT_TOKEN.match(self.text, self.position, self.end)
        if token is None:
            return self.error(f"expected {what}, found the end of the input", self.token_end)
        return self.error(f"expected {what}, found {token[0]!r}")

    def at_end(self) -> bool:
        return self.position >= self.end

    def at(self, text: str | tuple[str, ...]) -> bool:
        return self.text.startswith(text, self.position, self.end)

    def accept(self, text: str) -> bool:
        if found := self.text.startswith(text, self.position, self.end):
            self.move_to(self.position + len(text))
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.expected(f"'{text}'")

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.position, self.end)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position, self.end):
            self.move_to(found.end())
        return found

    def require(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if (found := self.match(pattern)) is None:
            raise self.expected(what)
        return found

    def keyword(self, *choices: str) -> str | None:
        word = self.peek(_WORD)
        if word is None or word[0] not in choices:
            return None
        self.move_to(word.end())
        return word[0]

    def expect_keyword(self, word: str) -> None:
        if not self.keyword(word):
            raise self.expected(f"'{word}'")

    def separated(self, item: Callable[[], T]) -> list[T]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def enclosed(self, brackets: str, item: Callable[[], T]) -> list[T]:
        """A list, perhaps empty, between the two characters of `brackets`."""
        self.expect(brackets[0])
        if self.accept(brackets[1]):
            return []
        items = self.separated(item)
        if not self.accept(brackets[1]):
            raise self.expected(f"',' or '{brackets[1]}'")
        return items

    def balanced(self) -> str:
        """The bracket at the cursor with all that it holds, on one line and otherwise as written."""
        start, closers = self.position, []
        for token in _BRACKETS.finditer(self.text, start, self.end):
            if token[0] in _CLOSERS:
                closers.append(_CLOSERS[token[0]])
            elif len(token[0]) == 1:
                if token[0] != closers.pop():
                    raise self.error(f"unbalanced {token[0]!r}", token.start())
                if not closers:
                    self.move_to(token.end())
                    return on_one_line(self.text[start : token.end()])
        raise self.error(f"this '{self.text[start]}' is never closed", start)


def on_one_line(text: str) -> str:
    if "\n" not in text:
        return text
    return re.sub(rf"({STRING})|[ \t]*(?://[^\n]*)?\n{SPACE}", lambda match: match[1] or " ", text)
