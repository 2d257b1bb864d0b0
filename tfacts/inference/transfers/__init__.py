"""Transfer functions: what is known of an op's results, given what is known of its operands.

Each module here serves a family of ops. A result need hold only if the op succeeds. Unknown is always allowed, and
wrong never is.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import TypeAlias, TypeVar

from tfacts.inference.node import Node
from tfacts.inference.tensors import Tensor
from tfacts.ops.table import traits

# A list has one entry for each result, and results beyond its end are unknown. A lone tensor is result 0.
Transfer: TypeAlias = Callable[[Node], Tensor | list[Tensor]]
T = TypeVar("T", bound=Transfer)

_BY_TYPE: dict[str, Transfer] = {}
_BY_TRAIT: dict[str, Transfer] = {}


def transfer(op_types: str = "", *, trait: str | None = None) -> Callable[[T], T]:
    """Register a function for the op types in a text, and for each op with a trait that has no function of its own."""

    def register(function: T) -> T:
        for op_type in op_types.split():
            assert op_type not in _BY_TYPE, f"{op_type} has two transfer functions"
            _BY_TYPE[op_type] = function
        if trait:
            _BY_TRAIT[trait] = function
        return function

    return register


@cache
def transfer_functions() -> Mapping[str, Transfer]:
    """By op type, such as `Conv2D`."""
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    shared = {
        name.removeprefix("tf."): _BY_TRAIT[trait]
        for name, its_traits in traits().items()
        for trait in its_traits
        if trait in _BY_TRAIT
    }
    return shared | _BY_TYPE
