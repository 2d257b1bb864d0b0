"""A module as relations.

The `.dl` files here declare them. Each has a function of the same name that tabulates it, in some module's `TABLES`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path

from tfacts.facts import attributes, effects
from tfacts.facts.numbering import Numbering, Row, Table

__all__ = ["FORMAT_VERSION", "RELATIONS", "SCHEMA", "Numbering", "export", "selectors"]

FORMAT_VERSION = 1
_FOLDER = Path(__file__).parent
SCHEMA = sorted(_FOLDER.glob("*.dl"), key=lambda path: (path.name != "schema.dl", path))
_TABLES: dict[str, Table] = {
    table.__name__: table
    for path in sorted(_FOLDER.glob("[!_]*.py"))
    for table in getattr(import_module(f"{__name__}.{path.stem}"), "TABLES", ())
}
RELATIONS = ("format_version", "option", *_TABLES)


def export(relation: str, numbering: Numbering, options: Mapping[str, str]) -> Iterable[Row]:
    if relation == "format_version":
        return [(FORMAT_VERSION,)]
    return options.items() if relation == "option" else _TABLES[relation](numbering)


def selectors(numbering: Numbering) -> dict[tuple[str, int], Callable[[str], Iterable[Row]]]:
    """Rules ask for few of the attributes and traits, so those of one name, which is in column 1, can be had alone."""
    return {(table.__name__, 1): partial(table, numbering) for table in (*attributes.TABLES_BY_NAME, effects.trait)}
