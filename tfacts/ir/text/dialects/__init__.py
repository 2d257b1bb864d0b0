"""The custom forms of ops, one module for each dialect. A module is imported when its first op is met."""

from __future__ import annotations

from functools import lru_cache
from importlib import import_module

from tfacts.ir.attributes import format_name
from tfacts.ir.text.syntax import Syntax

_MODULES = {
    "arith": ["standard"],
    "builtin": ["builtin"],
    "cf": ["standard"],
    "func": ["func"],
    "tf_device": ["tf_device"],
    "tf_executor": ["tf_executor"],
    "tfg": ["tfg", "tfg_regions"],
}


@lru_cache(maxsize=4096)
def syntax_of(name: str) -> Syntax | None:
    dialect = name.partition(".")[0]
    for module in _MODULES.get(dialect, ()):
        forms: dict[str, Syntax] = import_module(f"{__name__}.{module}").OPS
        if name in forms:
            return forms[name]
    if dialect == "tfg" and format_name(name) == name:  # `tfg.Addons>Gelu` needs its quotes
        from tfacts.ir.text.dialects.tfg import NODE

        return NODE
    return None
