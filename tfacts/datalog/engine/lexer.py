"""Splits a program, and the files that it includes, into tokens."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tfacts.datalog.engine.syntax import check_nesting, unsupported
from tfacts.support.diagnostics import InputError, Place, Source
from tfacts.support.files import read_source

# This is compiled on first use, because a run with cached rules reads no tokens.
_TOKEN = r"""(?xs)
    (?: \s+ | //(?!/)[^\n]* | /\*.*?\*/ )*+
    (?: (?P<doc> ///[^\n]* )
      | (?P<include> (?:\#[ \t]*|\.)include[ \t]*(?:"[^"\n]+"|<[^>\n]+>) )
      | (?P<once> \#[ \t]*pragma[ \t]+once\b | \.once\b )
      | (?P<macro> \#[ \t]*\w+ )
      | (?P<directive> \.(?:decl|type|input|output|printsize|plan|pragma|comp|init|functor|limitsize|override
                          |lattice|number_type|symbol_type)(?=\s) )
      | (?P<name> [A-Za-z_?][A-Za-z0-9_?]* )
      | (?P<float> [0-9]+\.[0-9]+ | [0-9]+u\b )
      | (?P<number> 0x[0-9a-fA-F]+ | 0b[01]+ | [0-9]+ )
      | (?P<string> "(?:[^"\\\n]|\\.)*" )
      | (?P<unclosed> " | /\* )
      | (?P<punctuation> :- | <: | <= | >= | != | [-+*/%^(){}\[\],;:.=<>!|$@] )
      | (?P<end> \Z )
      | (?P<unknown> . ) )"""


class Token(NamedTuple):
    kind: str
    text: str
    at: Place
    doc: str = ""


def scan(source: Source) -> Iterator[Token]:
    """The tokens of one file in any of Soufflé's language. This never fails: a bad token has a kind of its own."""
    doc: list[str] = []
    for match in re.finditer(_TOKEN, source.text):
        kind = match.lastgroup or ""
        if kind == "doc":
            doc.append(match[kind][3:].strip())
        elif kind != "end":
            yield Token(kind, match[kind], Place(source, match.start(kind)), " ".join(doc))
            doc = []


def tokenize(sources: Sequence[Source], include_folders: Sequence[Path]) -> list[Token]:
    """The tokens of a program, with includes expanded. Raises for a token that the embedded engine cannot run."""
    lexer = _Lexer(include_folders)
    for source in sources:
        lexer.read(source, ())
    return [*lexer.tokens, Token("end", "", Place(sources[-1], len(sources[-1].text)))]


def included_name(include: Token) -> str:
    return re.split('["<]', include.text, maxsplit=1)[1][:-1]


def find_include(include: Token, folders: Sequence[Path] = ()) -> Path | None:
    """Look for an included file beside the file that includes it, and then in `folders`."""
    paths = (folder / included_name(include) for folder in (Path(include.at.source.name).parent, *folders))
    return next(filter(os.path.isfile, paths), None)  # `Path.is_file` would raise for a name that is too long.


class _Lexer:
    def __init__(self, include_folders: Sequence[Path]) -> None:
        self.include_folders = include_folders
        self.tokens: list[Token] = []
        self.read_once: set[Path] = set()

    def read(self, source: Source, including: tuple[Path, ...]) -> None:
        path = Path(source.name).resolve()
        if path in self.read_once:
            return
        for token in scan(source):
            kind, text, at, _ = token
            if kind == "include":
                self.include(token, (*including, path))
            elif kind == "once":
                self.read_once.add(path)
            elif kind == "macro":
                raise unsupported(at, f"the preprocessor directive '{text}'")
            elif kind == "float":
                raise unsupported(at, "a float or unsigned constant")
            elif kind == "unclosed":
                raise InputError(at, "this string is never closed" if text == '"' else "this comment is never closed")
            elif kind == "unknown":
                raise InputError(at, f"unexpected character {text!r}")
            else:
                self.tokens.append(token)

    def include(self, token: Token, including: tuple[Path, ...]) -> None:
        name, at, path = included_name(token), token.at, find_include(token, self.include_folders)
        if path is None:
            raise InputError(at, f"cannot find the included file '{name}'")
        if path.resolve() in including and path.resolve() not in self.read_once:
            raise InputError(at, f"'{name}' includes itself; start it with '#pragma once'")
        check_nesting(len(including), at)
        self.read(read_source(path), including)
