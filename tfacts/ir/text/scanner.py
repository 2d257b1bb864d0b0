"""A cursor in MLIR text. It always rests on a token: each step skips the spaces and comments after it."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, Self, TypeVar

from tfacts.ir.attributes import BARE_NAME, STRING
from tfacts.support.diagnostics import InputError, Place, Source
from tfacts.support.limits import check_depth

T = TypeVar("T")

SPACE = r"\s*+(?://[^\n]*+\s*+)*+"
LONGEST_LINE = 2000  # The fast paths skip longer lines, so that a module on one line takes linear time.
_QUOTED_LENGTH = 200  # A long message, which may quote a huge literal, keeps this much of each end.
_match_space: Callable[[str, int, int], Any] = re.compile(SPACE).match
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
        self.depth = 0  # of the attribute or type at the cursor
        self.deepest = 0
        self.memory: dict[object, Any] = {}  # `remembered` keeps its results here.
        self.move_to(stretch.start)

    def move_to(self, offset: int) -> None:
        self.token_end = offset
        self.position = _match_space(self.text, offset, self.end).end()

    def rest_of_line(self) -> str:
        """The text up to the end of the line, or "" if the line is long."""
        end = self.text.find("\n", self.position, min(self.position + LONGEST_LINE, self.end))
        return self.text[self.position : end] if end > 0 else ""

    def remembered(self, guess: str, parse: Callable[[Self], T]) -> T:
        """Call `parse`, with memoisation: if it reads exactly the text `guess`, the result is reused next time.

        What follows the text must have no bearing on the result.
        """
        if self.depth or not guess:
            return parse(self)
        key, end = (parse, guess), self.position + len(guess)
        result: T | None = self.memory.get(key)
        if result is None:
            result = parse(self)
            if self.token_end == end:
                self.memory[key] = result
        else:
            self.move_to(end)
        return result

    def nested(self, parse: Callable[[], T]) -> T:
        """Parse a part of an attribute or type that can hold others."""
        self.depth += 1
        self.reach(self.depth, self.position)
        result = parse()
        self.depth -= 1
        return result

    def reach(self, depth: int, offset: int) -> None:
        if depth > self.deepest:
            check_depth(depth, Place(self.source, offset), "this attribute or type")
            self.deepest = depth

    def error(self, message: str, offset: int | None = None) -> InputError:
        if len(message) > 2 * _QUOTED_LENGTH:
            message = f"{message[:_QUOTED_LENGTH]}...{message[-_QUOTED_LENGTH:]}"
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
            self.token_end = end = self.position + len(text)
            self.position = _match_space(self.text, end, self.end).end()
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.expected(f"'{text}'")

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.position, self.end)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position, self.end):
            self.token_end = end = found.end()
            self.position = _match_space(self.text, end, self.end).end()
        return found

    def require(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if (found := self.match(pattern)) is None:
            raise self.expected(what)
        return found

    def keyword(self, *choices: str) -> str | None:
        word = self.peek(_WORD) if self.text.startswith(choices, self.position, self.end) else None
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
                    return self._without_line_breaks(start, token.end())
        raise self.error(f"this '{self.text[start]}' is never closed", start)

    def _without_line_breaks(self, start: int, end: int) -> str:
        written = self.text[start:end]
        text = on_one_line(written)
        if text is not written and _BRACKETS.findall(text) != _BRACKETS.findall(written):
            raise self.error("a comment in here holds a bracket or a string, so it is unclear where this ends", start)
        return text


def on_one_line(text: str) -> str:
    if "\n" not in text:
        return text
    # The last two choices step over what does not end a line, so that it is scanned once.
    pieces = rf"{STRING}|([ \t]*+(?://[^\n]*+)?\n{SPACE})|//[^\n]*+|[ \t]++"
    return re.sub(pieces, lambda match: " " if match[1] else match[0], text)
