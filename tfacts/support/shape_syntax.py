"""Reads the shapes that a user gives for inputs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import SupportsIndex, TypeAlias

from tfacts.support.diagnostics import InputError
from tfacts.support.escaping import excerpt

Sizes: TypeAlias = tuple[int | None, ...]
GivenShape: TypeAlias = str | Iterable[SupportsIndex | None]
# By the name of an input, or as texts of the form NAME=SIZES.
GivenShapes: TypeAlias = Mapping[str, GivenShape] | Iterable[str]

FLAG = "--shape"
_MOST_DIMENSIONS = 254  # This is TensorFlow's limit.
_FORM = "write sizes with commas between them, as in x=2,224,224,3, and ? or -1 for one that stays open"


def read_shapes(given: GivenShapes | None) -> dict[str, Sizes]:
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        pairs = [_split(text) for text in ([given] if isinstance(given, str) else given or ())]
    shapes: dict[str, Sizes] = {}
    for name, shape in pairs:
        if not isinstance(name, str) or not name:
            raise InputError(FLAG, f"a shape needs the name of an input; {_FORM}")
        if shapes.setdefault(name, sizes := _sizes(name, shape)) != sizes:
            raise InputError(FLAG, f"{excerpt(name)!r} is given two different shapes")
    return shapes


def _split(text: object) -> tuple[str, GivenShape]:
    if not isinstance(text, str) or "=" not in text:
        raise InputError(FLAG, f"expected NAME=SIZES, found {excerpt(str(text))!r}; {_FORM}")
    name, _, sizes = text.rpartition("=")
    return name.strip(), sizes


def _sizes(name: str, shape: GivenShape) -> Sizes:
    if isinstance(shape, str):
        text = shape.strip()
        text = text[1:-1].strip().removesuffix(",") if text[:1] + text[-1:] in ("[]", "()") else text
        words = [word.strip() for word in text.split(",")] if text else []
    elif isinstance(shape, Iterable):
        words = list(map(str, shape))
    else:
        raise InputError(FLAG, f"the shape of {excerpt(name)!r} must be a list of sizes")
    for word in words:
        if not re.fullmatch(r"[0-9]{1,18}|\?|-1|None", word):
            raise InputError(FLAG, f"in the shape of {excerpt(name)!r}, {excerpt(word)!r} is not a size; {_FORM}")
    if len(words) > _MOST_DIMENSIONS:
        raise InputError(FLAG, f"the shape of {excerpt(name)!r} has more than {_MOST_DIMENSIONS} dimensions")
    return tuple(int(word) if word.isdigit() else None for word in words)
