"""Spells the elements of a small `dense<...>` constant as MLIR prints them. A large one is never decoded."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tfacts.ir.attributes import STRING, quote, unquote
from tfacts.ir.text.numbers import format_number
from tfacts.ir.types import as_tensor, element_count

NUMBER = r"-?(?:0x[0-9A-Fa-f]+|[0-9]+(?:\.[0-9]*(?:[eE][-+]?[0-9]+)?)?)"
MOST_ELEMENTS = 100  # above this, MLIR prints hexadecimal
_ELEMENT = re.compile(rf"{STRING}|\(\s*{NUMBER}\s*,\s*{NUMBER}\s*\)|{NUMBER}|true|false")


def format_dense(body: str, type: str) -> str:
    """Raises ValueError if the elements do not fit the type."""
    tensor = as_tensor(type)
    if tensor is None:
        return _undecoded(body)
    sizes = [size for size in tensor.shape or () if size is not None]
    if tensor.shape is None or len(sizes) < len(tensor.shape):
        raise ValueError(f"a constant needs a static shape, which {type} lacks")
    count = element_count(sizes)
    if body.startswith('"') or (body.startswith("[") and count > MOST_ELEMENTS):
        return _undecoded(body)
    if count and _ELEMENT.fullmatch(body):
        return _format_element(body, tensor.element)
    elements = [_format_element(element, tensor.element) for element in _ELEMENT.findall(body)]
    layout = "".join(_ELEMENT.sub("#", body).split())
    if count == 0 and not layout.strip("[],"):
        return ""
    may_fit = count == len(elements) and len(layout) > len(sizes)
    if layout != "#" and not (may_fit and layout == nest(["#"] * count, sizes, ",")):
        raise ValueError(f"these elements do not make a {type}")
    return elements[0] if len(set(elements)) == 1 else nest(elements, sizes)


def _undecoded(body: str) -> str:
    """Keep a constant as written. Its brackets must pair up, so that its end can be found in another attribute."""
    bare = re.sub(STRING, "", body)
    if bare.endswith("-") or any(bare.count(pair[0]) != bare.count(pair[1]) for pair in ("[]", "()", "{}", "<>")):
        raise ValueError("the brackets of this constant do not pair up")
    return body


def _format_element(element: str, type: str) -> str:
    if element.startswith('"'):
        return quote(unquote(element))
    if element.startswith("("):
        part_type = type.removeprefix("complex<").removesuffix(">")
        return f"({','.join(format_number(part, part_type) for part in re.findall(NUMBER, element))})"
    return format_number(element, type)


def nest(elements: list[str], sizes: Sequence[int], separator: str = ", ") -> str:
    for size in reversed(sizes):
        rows = (elements[start : start + size] for start in range(0, len(elements), size or 1))
        elements = [f"[{separator.join(row)}]" for row in rows]
    return "".join(elements)
