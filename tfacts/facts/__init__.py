"""A module as relations.

The `.dl` files here declare them. Each has a function of the same name that tabulates it, in the `TABLES` of the module
that is named like the file. Those of `schema.dl` are in the core modules.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from importlib import import_module
from pathlib import Path

from tfacts.facts import attributes, effects
from tfacts.facts.numbering import Numbering, Row, Table

__all__ = ["FORMAT_VERSION", "SCHEMA", "Numbering", "export", "relations", "selectors"]

FORMAT_VERSION = 1
_FOLDER = Path(__file__).parent
SCHEMA = sorted(_FOLDER.glob("*.dl"), key=lambda path: (path.name != "schema.dl", path))
_CORE_MODULES = ("structure", "symbols", "effects", "attributes", "surroundings", "shapes")


@cache
def relations() -> dict[str, str]:
    """The stem of the file that declares each relation."""
    return {name: path.stem for path in SCHEMA for name in re.findall(r"(?m)^\.decl (\w+)", path.read_text("utf-8"))}


@cache
def _table(relation: str) -> Table:
    """A command needs few of the modules, so each is imported only when one of its tables is."""
    stem = relations()[relation]
    modules = (import_module(f"{__name__}.{name}") for name in (_CORE_MODULES if stem == "schema" else [stem]))
    tables: Iterable[Table] = (table for module in modules for table in module.TABLES)
    return next(table for table in tables if table.__name__ == relation)


def export(relation: str, numbering: Numbering, options: Mapping[str, str]) -> Iterable[Row]:
    if relation == "format_version":
        return [(FORMAT_VERSION,)]
    return options.items() if relation == "option" else _table(relation)(numbering)


def selectors(numbering: Numbering) -> dict[tuple[str, int], Callable[[str], Iterable[Row]]]:
    """Rules ask for few of the attributes and traits, so those of one name, which is in column 1, can be had alone."""
    return {(table.__name__, 1): partial(table, numbering) for table in (*attributes.TABLES_BY_NAME, effects.trait)}
