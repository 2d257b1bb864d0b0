"""Parses types into their canonical text."""

from __future__ import annotations

import re
import sys
from abc import ABC, abstractmethod

from tfacts.diagnostics import Source
from tfacts.ir.text.scanner import Scanner
from tfacts.ir.types import FunctionType

_SCALAR_TEXT = r"(?:[su]?i[0-9]+|b?f16|t?f32|f64|f80|f128|f[468]E[0-9]M[0-9][A-Z0-9]*|index|none)(?![\w$.])"
_SCALAR = re.compile(_SCALAR_TEXT)
_PLAIN_TENSOR = re.compile(rf"tensor<(?:\*x|(?:(?:0|[1-9][0-9]{{0,17}}|\?)x)*){_SCALAR_TEXT}>")
_DIMENSION = re.compile(r"([0-9]{1,18}|[?*])\s*x")
_HOLDER = re.compile(r"tf_type\.(?:resource|variant)")  # TensorFlow reads only this much of the name
_DIALECT_NAME = re.compile(r"!([A-Za-z_][\w$.]*)")


class TypeParser(Scanner, ABC):
    def __init__(self, source: Source, stretch: range) -> None:
        super().__init__(source, stretch)
        self.type_aliases: dict[str, str] = {}

    def type(self) -> str:
        if plain := self.match(_PLAIN_TENSOR) or self.match(_SCALAR):
            return sys.intern(plain[0])
        if self.at("("):
            return str(self.function_type())
        if self.at("!"):
            return self._dialect_type()
        keyword = self.keyword("tensor", "complex", "tuple", "memref", "vector")
        if keyword is None:
            raise self.expected("a type")
        if keyword == "tensor":
            return sys.intern(self._tensor())
        if keyword in ("complex", "tuple"):
            return f"{keyword}<{', '.join(self.enclosed('<>', self.type))}>"
        if not self.at("<"):
            raise self.expected("'<'")
        return keyword + self.balanced()

    def types(self) -> list[str]:
        return self.separated(self.type)

    def result_types(self) -> list[str]:
        return self.enclosed("()", self.type) if self.at("(") else [self.type()]

    def function_type(self) -> FunctionType:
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
            return f"!{holder[0]}<{', '.join(self.enclosed('<>', self.type))}>"
        if has_body:
            return f"!{name}{self.balanced()}"
        if "." in name:
            return f"!{name}"
        if name not in self.type_aliases:
            raise self.error(f"undefined type alias '!{name}'", start)
        return self.type_aliases[name]


def modern_dialect(name: str) -> str:
    """Until 2021, the types and attributes of `tf_type` belonged to `tf`."""
    return f"tf_type{name[2:]}" if name.startswith("tf.") else name
