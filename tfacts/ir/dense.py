"""Takes apart the text of a dense constant, such as `dense<[1, 2]> : tensor<2xi32>`."""

from __future__ import annotations

import re
from typing import NamedTuple

from tfacts.ir.attributes import STRING
from tfacts.ir.core import Module
from tfacts.ir.types import as_tensor

STRING_TYPE = "!tf_type.string"

_WIDTHS = {"i32": 4, "i64": 8, "f32": 4, "f64": 8}
_ELEMENT = re.compile(rf"{STRING}|[^\s,\[\]]+")
_BYTES = re.compile('"0x((?:[0-9A-Fa-f]{2})*+)"')


class Dense(NamedTuple):
    text: str
    shape: tuple[int, ...]
    type: str  # of an element

    def contents(self, module: Module) -> str | bytes:
        """The text between the brackets, or the bytes if they are written as one string in hex."""
        body = module.with_constants(self.text).removeprefix("dense<").rpartition("> : ")[0]
        match = _BYTES.fullmatch(body)
        return bytes.fromhex(match[1]) if match else body

    def elements(self, module: Module) -> list[str]:
        """As text. There is only one if it stands for all, and none if they cannot be decoded."""
        contents = self.contents(module)
        if isinstance(contents, str):
            return _ELEMENT.findall(contents)
        if not (width := _WIDTHS.get(self.type)):
            return []
        words = (contents[start : start + width] for start in range(0, len(contents), width))
        if self.type.startswith("f"):
            return [word.hex() for word in words]
        return [str(int.from_bytes(word, "little", signed=True)) for word in words]


def as_dense(attribute: str | None) -> Dense | None:
    if not attribute or not attribute.startswith("dense<"):
        return None
    tensor = as_tensor(attribute.rpartition("> : ")[2])
    if tensor is None or tensor.shape is None or None in tensor.shape:
        return None
    return Dense(attribute, tuple(size or 0 for size in tensor.shape), tensor.element)


def split_type(attribute: str) -> tuple[str, str]:
    """The elements and the type of a constant in any notation."""
    elements, _, type = attribute.rpartition(" : ")
    return elements, type
