"""Splits a program, and the files that it includes, into tokens."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tfacts.datalog.engine.nesting import Nesting
from tfacts.datalog.engine.syntax import unsupported
from tfacts.support.diagnostics import InputError, Place, Source
from tfacts.support.files import read_source

# Compiled on first use: a run with cached rules has none.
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


def tokenize(sources: Sequence[Source], include_folders: Sequence[Path]) -> list[Token]:
    lexer = _Lexer(include_folders)
    for source in sources:
        lexer.read(source, ())
    return [*lexer.tokens, Token("end", "", Place(sources[-1], len(sources[-1].text)))]


def find_include(name: str, folders: Sequence[Path]) -> Path | None:
    # Unlike `Path.is_file`, this takes a name that is too long for one that is not there.
    return next((folder / name for folder in folders if os.path.isfile(folder / name)), None)  # noqa: PTH113


class _Lexer:
    def __init__(self, include_folders: Sequence[Path]) -> None:
        self.include_folders = include_folders
        self.tokens: list[Token] = []
        self.read_once: set[Path] = set()

    def read(self, source: Source, including: tuple[Path, ...]) -> None:
        path = Path(source.name).resolve()
        if path in self.read_once:
            return
        doc: list[str] = []
        for match in re.finditer(_TOKEN, source.text):
            kind = match.lastgroup or ""
            text, at = match[kind], Place(source, match.start(kind))
            if kind == "doc":
                doc.append(text[3:].strip())
            elif kind == "include":
                self.include(re.split('["<]', text, maxsplit=1)[1][:-1], at, (*including, path))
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
            elif kind != "end":
                self.tokens.append(Token(kind, text, at, " ".join(doc)))
                doc = []

    def include(self, name: str, at: Place, including: tuple[Path, ...]) -> None:
        folders = [Path(at.source.name).parent, *self.include_folders]
        path = find_include(name, folders)
        if path is None:
            raise InputError(at, f"cannot find the included file '{name}'")
        if path.resolve() in including and path.resolve() not in self.read_once:
            raise InputError(at, f"'{name}' includes itself; start it with '#pragma once'")
        Nesting().reach(len(including), at)
        self.read(read_source(path), including)
