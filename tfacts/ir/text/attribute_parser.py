"""Parses attributes into their canonical text."""

from __future__ import annotations

import re
import sys

from tfacts.ir.attributes import (
    BARE_NAME,
    PLAIN_STRING,
    STRING,
    UNIT,
    format_array,
    format_dictionary,
    format_symbol,
    quote,
    unquote,
)
from tfacts.ir.text.dense import NUMBER, format_dense
from tfacts.ir.text.numbers import format_number
from tfacts.ir.text.old_spelling import modern_dialect
from tfacts.ir.text.scanner import on_one_line
from tfacts.ir.text.type_parser import TypeParser
from tfacts.ir.types import as_tensor
from tfacts.support.limits import DEPTH

_PLAIN_STRING = re.compile(PLAIN_STRING)
_STRING = re.compile(STRING)
_BAD_ESCAPE = re.compile(r'(?:[^\\]++|\\[\\"nt]|\\[0-9A-Fa-f]{2})*+(?=\\)')
_NAME = re.compile(BARE_NAME)
_NUMBER = re.compile(NUMBER)
_ELEMENT = re.compile(rf"{NUMBER}|true|false")
_DIALECT_NAME = re.compile(r"#([A-Za-z_][\w$.-]*)")
_DENSE_BODY = re.compile(rf'<((?:[^>"/]++|{STRING}|//[^\n]*+)*+)>')
# An entry whose value is a string that is canonical as it stands, or else a guess at where the entry ends.
_ENTRY = re.compile(
    rf"(?:({BARE_NAME}) = ({PLAIN_STRING})|([^,}}\[\n]{{1,200}}+(?:\[[^]\n]{{0,200}}+][^,}}\n]{{0,200}}+)?))"
    r"(?:, (?=\w)|(?=([,}])))"
)
_PLAIN_BODY = re.compile(r"<[\w?*=,\[\]-]*+(?<!-)>")
_OPAQUE = ("affine_map", "affine_set", "dense_resource", "distinct", "opaque", "sparse", "strided")
_ELIDED_IN_ARRAYS = re.compile(r"(-?[0-9]+) : i64|(-?[0-9]+\.[0-9eE+-]*) : f64")


class AttributeParser(TypeParser):
    def attribute(self) -> str:
        if self.at('"'):
            return self.string() + self._type_suffix()
        if self.at("["):
            return format_array(self.nested(lambda: self.enclosed("[]", self._array_element)))
        if self.at("{"):
            return format_dictionary(self.nested(self.dictionary))
        if self.at("@"):
            path = [self.symbol()]
            while self.accept("::"):
                path.append(self.symbol())
            return "::".join(map(format_symbol, path))
        if self.at("#"):
            return self._dialect_attribute()
        if self.peek(_NUMBER):
            return self._number()
        keyword = self.keyword("true", "false", UNIT, "dense", "array", "loc", *_OPAQUE)
        if keyword == "dense":
            return self._dense()
        if keyword == "array":
            return self._dense_array()
        if keyword == "loc" or keyword in _OPAQUE:
            return self._opaque(keyword)
        if not (keyword or self.at(("(", "!")) or self.peek(_NAME)):
            raise self.expected("an attribute")
        return keyword or self.type()

    def string(self) -> str:
        """A string literal, with its quotes."""
        if plain := self.match(_PLAIN_STRING):
            return plain[0]
        if self.at('"') and not self.peek(_STRING):
            raise self.error("this string is not closed on its line")
        literal = self.require(_STRING, "a string")
        if bad := _BAD_ESCAPE.match(literal[0]):
            raise self.error("unknown escape in a string", literal.start() + bad.end())
        return quote(unquote(literal[0]))

    def name(self, what: str) -> str:
        return unquote(self.string()) if self.at('"') else self.require(_NAME, what)[0]

    def symbol(self) -> str:
        if not self.accept("@"):
            raise self.expected("a symbol such as '@main'")
        return self.name("a symbol's name")

    def dictionary(self) -> dict[str, str]:
        entries: dict[str, str] = {}
        self.expect("{")
        is_open = not self.accept("}")
        while is_open:
            start = self.position
            found = _ENTRY.match(self.text, start, self.end)
            if found and found[1]:
                name, value = sys.intern(found[1]), found[2]
            elif found and not self.depth and found[3] in self.memory:
                name, value = self.memory[found[3]]
            else:
                name, value = self._entry(found[3] if found else "")
                found = None
            if not name or name in entries:
                raise self.error(
                    f"the attribute '{name}' is given twice" if name else "an attribute needs a name", start
                )
            entries[name] = value
            if found:
                self.position = found.end()
                if not found[4]:  # the comma has been passed
                    continue
            is_open = not self.accept("}")
            if is_open and not self.accept(","):
                raise self.expected("',' or '}'")
        return entries

    def _entry(self, guess: str) -> tuple[str, str]:
        start = self.position
        entry = sys.intern(self.name("an attribute's name")), self.attribute() if self.accept("=") else UNIT
        if self.token_end == start + len(guess):
            self.memory[guess] = entry
        return entry

    def optional_dictionary(self) -> dict[str, str]:
        return self.dictionary() if self.at("{") and not self.at("{-#") else {}

    def _type_suffix(self) -> str:
        return f" : {self.type()}" if self.accept(":") else ""

    def _array_element(self) -> str:
        element = self.attribute()
        match = _ELIDED_IN_ARRAYS.fullmatch(element)
        return (match[1] or match[2]) if match else element

    def _format_number(self, literal: re.Match[str], type: str) -> str:
        try:
            return format_number(literal[0], type)
        except ValueError as error:
            raise self.error(str(error), literal.start()) from None

    def _number(self) -> str:
        literal = self.require(_NUMBER, "a number")
        type = self.type() if self.accept(":") else "f64" if "." in literal[0] else "i64"
        return self._format_number(literal, type) + ("" if type == "i1" else f" : {type}")

    def _dense(self) -> str:
        body = self.require(_DENSE_BODY, "the elements of a constant, between '<' and '>'")
        self.expect(":")
        type, elements = self.type(), on_one_line(body[1]).strip()
        if elements.count("[") > DEPTH.value() and (tensor := as_tensor(type)) and tensor.shape:
            self.reach(len(tensor.shape), body.start())
        try:
            return f"dense<{format_dense(elements, type)}> : {type}"
        except ValueError as error:
            raise self.error(str(error), body.start()) from None

    def _dense_array(self) -> str:
        self.expect("<")
        type = self.type()
        literals = self.separated(lambda: self.require(_ELEMENT, "a number")) if self.accept(":") else []
        self.expect(">")
        elements = ", ".join(self._format_number(literal, type) for literal in literals)
        return f"array<{type}: {elements}>" if elements else f"array<{type}>"

    def _opaque(self, keyword: str) -> str:
        if not self.at(("<", "(", "[")):
            raise self.expected(f"the body of '{keyword}'")
        body = self.balanced()
        return keyword + body + (self.balanced() if keyword == "distinct" and self.at("<") else self._type_suffix())

    def _dialect_attribute(self) -> str:
        start = self.position
        match = self.require(_DIALECT_NAME, "an attribute")
        name = modern_dialect(match[1])
        if not self.at("<") or self.position != match.end():
            return f"#{name}{self._type_suffix()}" if "." in name else self.expand_alias(f"#{name}", start)
        if name == "tf_type.func":
            return f"#{name}<{', '.join(self.nested(lambda: self.enclosed('<>', self._function_part)))}>"
        body = self.balanced()
        if name in ("tf_type.shape", "tf_type.version") and _PLAIN_BODY.fullmatch(tight := "".join(body.split())):
            body = tight.replace("=", " = ").replace(",", ", ")
        return f"#{name}{body}{self._type_suffix()}"

    def _function_part(self) -> str:
        """A function that is not set is written as an empty string or symbol."""
        part = self.attribute()
        return '""' if part == '@""' else part
