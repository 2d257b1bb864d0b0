"""Types are kept as the text that TensorFlow would print. These functions take that text apart and build it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from tfacts.ir.attributes import split_list

EXECUTOR_CONTROL = "!tf_executor.control"
EXECUTOR_TOKEN = "!tf_executor.token"
TFG_CONTROL = "!tf_type.control"
CONTROLS = (EXECUTOR_CONTROL, TFG_CONTROL)
UNTYPED = "!tf_type.tensor"  # a value of a graph whose types were never inferred

_MOST_ELEMENTS = 10**100
_TENSOR = re.compile(r"tensor<(\*x|(?:[0-9?]++x)*+)(.*)>", re.DOTALL)
_REFERENCE = re.compile(r"!tf_type\.(\w+)ref")
_DEREFERENCED = {
    "bfloat16": "bf16",
    "bool": "i1",
    "complex128": "complex<f64>",
    "complex64": "complex<f32>",
    "f32": "f32",
    "f64": "f64",
    "float8e4m3b11fnuz": "f8E4M3B11FNUZ",
    "float8e4m3fn": "f8E4M3FN",
    "float8e4m3fnuz": "f8E4M3FNUZ",
    "float8e5m2": "f8E5M2",
    "float8e5m2fnuz": "f8E5M2FNUZ",
    "half": "f16",
    **{f"int{bits}": f"i{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (2, 4, 8, 16, 32, 64)},
}
_REFERENCED = {element: name for name, element in _DEREFERENCED.items()}


StatedShape: TypeAlias = tuple[int | None, ...] | None  # None for an unknown rank or size


class TensorType(NamedTuple):
    shape: StatedShape
    element: str


class FunctionType(NamedTuple):
    inputs: Sequence[str]
    results: Sequence[str]

    def __str__(self) -> str:
        return f"({', '.join(self.inputs)}) -> {format_results(self.results)}"


def format_results(types: Sequence[str]) -> str:
    return types[0] if len(types) == 1 and not types[0].startswith("(") else f"({', '.join(types)})"


@lru_cache(maxsize=4096)
def as_tensor(type: str) -> TensorType | None:
    match = _TENSOR.fullmatch(type)
    if match is None:
        return None
    sizes = match[1].split("x")[:-1]
    shape = None if sizes == ["*"] else tuple(None if size == "?" else int(size) for size in sizes)
    return TensorType(shape, split_list(match[2])[0])


@lru_cache(maxsize=4096)
def as_function(type: str) -> FunctionType | None:
    if not type.startswith("("):
        return None
    inputs = type[: type.find(") -> ") + 1]
    if inputs.count("(") != 1 or '"' in inputs:
        # Marking every arrow as a comma lets `split_list` find the one that is outside all brackets.
        inputs = type[: len(split_list(type.replace(") -> ", "),   "))[0])]
    results = type[len(inputs) + len(" -> ") :]
    return FunctionType(split_list(inputs[1:-1]), split_list(results[1:-1]) if results[0] == "(" else [results])


def static_shape(type: str) -> tuple[int, ...] | None:
    """None unless the type is a tensor whose sizes are all known."""
    tensor = as_tensor(type)
    if tensor is None or tensor.shape is None or None in tensor.shape:
        return None
    return tuple(size for size in tensor.shape if size is not None)


def element_count(sizes: Iterable[int]) -> int:
    """The product of the sizes. It is capped far above any real tensor, so that a long shape stays cheap."""
    count = 1
    for size in sizes:
        count = min(count * size, _MOST_ELEMENTS)
    return count


@lru_cache(maxsize=4096)
def element_type(type: str) -> str:
    tensor = as_tensor(type)
    return tensor.element if tensor else type


@lru_cache(maxsize=4096)
def is_resource(type: str) -> bool:
    return element_type(type).partition("<")[0] == "!tf_type.resource"


@lru_cache(maxsize=4096)
def is_reference(type: str) -> bool:
    return _REFERENCE.fullmatch(element_type(type)) is not None


def dereference(element: str) -> str:
    """The element type that a reference holds; any other element type unchanged."""
    match = _REFERENCE.fullmatch(element)
    return _DEREFERENCED.get(match[1], f"!tf_type.{match[1]}") if match else element


@lru_cache(maxsize=4096)
def held_tensor(type: str) -> TensorType | None:
    """What a variable holds, as far as the type of its handle or reference says."""
    tensor = as_tensor(type)
    if tensor and is_reference(type):
        return tensor._replace(element=dereference(tensor.element))
    return contents_of(type) if is_resource(type) else None


def container_kind(type: str) -> str | None:
    """`resource` or `variant`, for a tensor whose element type is bare, or states one type for its contents."""
    name, _, held = element_type(type).partition("<")
    is_plain = as_tensor(type) is not None and (not held or len(split_list(held[:-1])) == 1)
    return name.removeprefix("!tf_type.") if is_plain and name in ("!tf_type.resource", "!tf_type.variant") else None


def contents_of(type: str) -> TensorType | None:
    """What the type of a handle or list says that it holds."""
    return as_tensor(element_type(type).partition("<")[2][:-1]) if container_kind(type) else None


def without_reference(type: str) -> str:
    """The type of what is read from a reference; any other type unchanged."""
    return type.replace(element_type(type), dereference(element_type(type)))


def reference_to(element: str) -> str:
    if _REFERENCE.fullmatch(element):
        return element
    return f"!tf_type.{_REFERENCED.get(element) or element.removeprefix('!tf_type.')}ref"


def are_compatible(left: str, right: str) -> bool:
    """Whether one value could have both types at run time."""
    pairs = [(left, right)]
    for one, other in pairs:
        if one == other or UNTYPED in (one, other):
            continue
        first, second = as_tensor(one), as_tensor(other)
        if first is None or second is None or not shapes_agree(first.shape, second.shape):
            return False
        (kind, _, held), (other_kind, _, other_held) = (dereference(t.element).partition("<") for t in (first, second))
        if kind != other_kind:
            return False
        if held and other_held and kind != "!tf_type.variant":
            parts, other_parts = split_list(held[:-1]), split_list(other_held[:-1])
            if len(parts) != len(other_parts):
                return False
            pairs += zip(parts, other_parts, strict=True)
    return True


def shapes_agree(first: StatedShape, second: StatedShape) -> bool:
    if first is None or second is None:
        return True
    sizes = zip(first, second, strict=False)
    return len(first) == len(second) and all(a is None or b is None or a == b for a, b in sizes)


def format_shape(shape: StatedShape) -> str:
    """As it stands before the element type: `2x?x`, `*x`, or nothing for a scalar."""
    return "*x" if shape is None else "".join("?x" if size is None else f"{size}x" for size in shape)


def with_shape(type: str, shape: StatedShape) -> str:
    """A tensor type, with another shape."""
    match = _TENSOR.fullmatch(type)
    assert match is not None
    return f"tensor<{format_shape(shape)}{match[2]}>"
