"""Parses types into their canonical text."""

from __future__ import annotations

import re
import sys
from abc import ABC, abstractmethod
from typing import NamedTuple

from tfacts.ir.text.old_spelling import modern_dialect
from tfacts.ir.text.scanner import Scanner
from tfacts.ir.types import FunctionType
from tfacts.support.diagnostics import Source

_PLAIN_TYPE = re.compile(
    r"(tensor<(?:\*x|(?:(?:0|[1-9][0-9]{0,17}+|\?)x)*+))?"
    r"(?:[su]?i[0-9]++|b?f16|t?f32|f64|f80|f128|f[468]E[0-9]M[0-9][A-Z0-9]*+|index|none)(?![\w$.])(?(1)>)"
)
_LIKELY_TENSOR = re.compile(r"tensor<[^>\n]{0,200}+>++")
_DIMENSION = re.compile(r"([0-9]{1,18}|[?*])\s*x")
_HOLDER = re.compile(r"tf_type\.(?:resource|variant)")  # TensorFlow reads only this much of the name
_DIALECT_NAME = re.compile(r"!([A-Za-z_][\w$.]*)")
_ALIAS_GROWTH = 100  # aliases of aliases can double a text at each step


class Alias(NamedTuple):
    text: str
    depth: int


class TypeParser(Scanner, ABC):
    def __init__(self, source: Source, stretch: range) -> None:
        super().__init__(source, stretch)
        self.aliases: dict[str, Alias] = {}  # by `!name` or `#name`
        self._room_for_aliases = _ALIAS_GROWTH * max(len(stretch), 100_000)

    def expand_alias(self, name: str, offset: int) -> str:
        if name not in self.aliases:
            raise self.error(f"undefined {'type' if name[0] == '!' else 'attribute'} alias '{name}'", offset)
        text, depth = self.aliases[name]
        self.reach(self.depth + depth, offset)
        self._room_for_aliases -= len(text)
        if self._room_for_aliases < 0:
            raise self.error(f"the aliases make this text more than {_ALIAS_GROWTH} times as long", offset)
        return text

    def type(self) -> str:
        if plain := self.match(_PLAIN_TYPE):
            return sys.intern(plain[0])
        if likely := self.peek(_LIKELY_TENSOR):
            return self.remembered(likely[0], TypeParser._other_type)
        return self._other_type()

    def _other_type(self) -> str:
        if self.at("("):
            return str(self.nested(self.function_type))
        if self.at("!"):
            return self._dialect_type()
        keyword = self.keyword("tensor", "complex", "tuple", "memref", "vector")
        if keyword is None:
            raise self.expected("a type")
        if keyword == "tensor":
            return sys.intern(self.nested(self._tensor))
        if keyword in ("complex", "tuple"):
            return keyword + self.nested(self._type_parameters)
        if not self.at("<"):
            raise self.expected("'<'")
        return keyword + self.balanced()

    def _type_parameters(self) -> str:
        return f"<{', '.join(self.enclosed('<>', self.type))}>"

    def types(self) -> list[str]:
        return self.separated(self.type)

    def result_types(self) -> list[str]:
        return self.enclosed("()", self.type) if self.at("(") else [self.type()]

    def function_type(self) -> FunctionType:
        """The result is shared, and must not be edited."""
        return self.remembered(self.rest_of_line().partition(" loc(")[0], TypeParser._function_type)

    def _function_type(self) -> FunctionType:
        if not self.at("("):
            raise self.expected("a function type such as '(tensor<f32>) -> ()'")
        inputs = self.enclosed("()", self.type)
        self.expect("->")
        return FunctionType(inputs, self.result_types())

    @abstractmethod
    def attribute(self) -> str:
        """A tensor's encoding is an attribute."""

    def _tensor(self) -> str:
        start = self.position
        self.expect("<")
        sizes = []
        while dimension := self.match(_DIMENSION):
            sizes.append(f"{int(dimension[1]) if dimension[1].isdigit() else dimension[1]}x")
        if "*x" in sizes and len(sizes) > 1:
            raise self.error("'*' stands for the whole shape of a tensor, not for one dimension", start)
        element = self.type()
        encoding = f", {self.attribute()}" if self.accept(",") else ""
        self.expect(">")
        return f"tensor<{''.join(sizes)}{element}{encoding}>"

    def _dialect_type(self) -> str:
        start = self.position
        match = self.require(_DIALECT_NAME, "a type")
        name, has_body = modern_dialect(match[1]), self.at("<") and self.position == match.end()
        if has_body and (holder := _HOLDER.match(name)):
            return f"!{holder[0]}{self.nested(self._type_parameters)}"
        if has_body:
            return f"!{name}{self.balanced()}"
        return sys.intern(f"!{name}") if "." in name else self.expand_alias(f"!{name}", start)
