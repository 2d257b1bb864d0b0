"""Attributes are kept as the text that TensorFlow would print. These functions take that text apart and build it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from itertools import starmap

UNIT = "unit"
STRING = r'"(?:[^"\\\n]++|\\.)*+"'
PLAIN_STRING = r'"[ !#-\[\]-~]*+"'  # canonical as it stands
BARE_NAME = r"[A-Za-z_][A-Za-z0-9_$.]*+"

DEFERRED_CONSTANT = re.compile("dense<\0([0-9]+)>")

_STRING = re.compile(STRING)
_IS_BARE = re.compile(BARE_NAME).fullmatch
_IS_PLAIN = re.compile(r"[ !#-\[\]-~]*+").fullmatch
_SYMBOL = rf"@(?:{BARE_NAME}|{STRING})"
_SYMBOL_PATH = re.compile(rf"{STRING}|({_SYMBOL}(?:::{_SYMBOL})*)")
_PLAIN_FUNCTION = re.compile(rf"#tf_type\.func<@({BARE_NAME}), \{{\}}>").fullmatch
_STRUCTURE = re.compile(rf"{STRING}|->|>=|[\[\](){{}}<>,]")
_FLAT = r'[^][(){}<>"=-]'
_IS_FLAT_LIST = re.compile(rf"(?:{_FLAT}++|<(?:(?!,){_FLAT})*+>)*+").fullmatch  # No comma can be inside anything.
_ENTRY = re.compile(rf"({BARE_NAME}|{STRING})(?: = (.*))?", re.DOTALL)
_SPELLINGS = [chr(byte) if 32 <= byte < 127 and byte != ord('"') else f"\\{byte:02X}" for byte in range(256)]
_SPELLINGS[ord("\\")] = "\\\\"
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_INTEGER = re.compile(r"(-?[0-9]{1,40})(?: : (?:[su]?i[0-9]+|index))?")
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t"}


def quote(text: str) -> str:
    if text.isascii() and text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return quote_bytes(text.encode("utf-8", "surrogateescape"))


def quote_bytes(data: bytes) -> str:
    text = data.decode("latin-1")
    return f'"{text if _IS_PLAIN(text) else text.translate(_SPELLINGS)}"'


def unquote(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    pieces = _ESCAPE.split(literal[1:-1].encode("utf-8", "surrogateescape"))
    pieces[1::2] = map(_unescape, pieces[1::2])
    return b"".join(pieces).decode("utf-8", "surrogateescape")


@cache
def _unescape(escape: bytes) -> bytes:
    return bytes([int(escape, 16)]) if len(escape) == 2 else _NAMED_ESCAPES.get(escape, escape)


def as_string(attribute: str | None) -> str | None:
    if not attribute or attribute[0] != '"':
        return None
    if attribute[-1] == '"' and "\\" not in attribute:  # no type follows it, and nothing is escaped
        return attribute[1:-1]
    match = _STRING.match(attribute)
    return unquote(match[0]) if match else None


def deferred_constant(number: int) -> str:
    """Stands for the elements of `Module.constants[number]` until they are printed. No other text holds a NUL."""
    return f"dense<\0{number}>"


def as_integer(attribute: str | None) -> int | None:
    match = _INTEGER.fullmatch(attribute or "")
    return int(match[1]) if match else None


def as_sizes(attribute: str | None) -> list[int] | None:
    """The numbers of an `array<i32: ...>`."""
    match = re.fullmatch(r"array<i32(?:: ([-0-9, ]+))?>", attribute) if attribute else None
    return [int(number) for number in re.findall("-?[0-9]+", match[1] or "")] if match else None


def format_sizes(sizes: Iterable[int]) -> str:
    listed = ", ".join(map(str, sizes))
    return f"array<i32: {listed}>" if listed else "array<i32>"


def split_list(text: str) -> list[str]:
    """Split at the commas that are outside every bracket and string."""
    if "," not in text:
        return [text.strip()] if text else []
    if _IS_FLAT_LIST(text):
        return list(map(str.strip, text.split(",")))
    parts, depth, start = [], 0, 0
    for match in _STRUCTURE.finditer(text):
        token = match[0]
        if token == "," and depth == 0:
            parts.append(text[start : match.start()].strip())
            start = match.end()
        elif len(token) == 1 and token != ",":
            depth += 1 if token in "[({<" else -1
    return [*parts, text[start:].strip()]


def type_of(attribute: str) -> str | None:
    """The type of a number, a constant or any other attribute that ends in one."""
    if attribute in ("true", "false"):
        return "i1"
    value, *rest = split_list(attribute.replace(" : ", ",  "))  # marked as a comma, so that brackets hide it
    return attribute[len(value) + len(" : ") :] if rest else None


def is_plain_string(attribute: str) -> bool:
    """A string without a type."""
    return _STRING.fullmatch(attribute) is not None


def as_array(attribute: str | None) -> list[str]:
    """The elements of an array; none for any other attribute."""
    return split_list(attribute[1:-1]) if attribute and attribute[0] == "[" else []


def format_array(elements: Iterable[str]) -> str:
    return f"[{', '.join(elements)}]"


def as_dictionary(attribute: str | None) -> dict[str, str]:
    """The entries of a dictionary; none for any other attribute."""
    parts = split_list(attribute[1:-1]) if attribute and attribute[0] == "{" else []
    return {parse_name(entry[1]): entry[2] or UNIT for part in parts if (entry := _ENTRY.fullmatch(part))}


def format_dictionary(entries: Mapping[str, str]) -> str:
    return f"{{{', '.join(starmap(format_entry, sorted(entries.items())))}}}" if entries else "{}"


def format_entry(name: str, text: str) -> str:
    return format_name(name) if text == UNIT else f"{format_name(name)} = {text}"


def parse_name(text: str) -> str:
    return unquote(text) if text[0] == '"' else text


@lru_cache(maxsize=4096)
def format_name(name: str) -> str:
    return name if _IS_BARE(name) else quote(name)


def format_symbol(name: str) -> str:
    return f"@{format_name(name)}"


def symbol_paths(attribute: str) -> list[tuple[str, ...]]:
    """Every symbol reference in an attribute, at any depth. `@a::@b` gives the path ("a", "b")."""
    if "@" not in attribute:
        return []
    if attribute[0] == "@" and _IS_BARE(attribute, 1):
        return [(attribute[1:],)]
    if match := _PLAIN_FUNCTION(attribute):
        return [(match[1],)]
    paths = (match[1] for match in _SYMBOL_PATH.finditer(attribute) if match[1])
    return [tuple(parse_name(part[1:]) for part in re.findall(_SYMBOL, path)) for path in paths]


def rename_symbols(attribute: str, renaming: Mapping[str, str]) -> str:
    """Rename the first part of each reference."""

    def rename(match: re.Match[str]) -> str:
        first = re.match(_SYMBOL, match[1] or "")
        if first is None or (name := parse_name(first[0][1:])) not in renaming:
            return match[0]
        return format_symbol(renaming[name]) + match[0][first.end() :]

    return _SYMBOL_PATH.sub(rename, attribute) if "@" in attribute else attribute
