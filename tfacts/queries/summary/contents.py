"""A model's variables, tables, assets and sizes."""

from __future__ import annotations

from tfacts.datalog.analysis import Analysis
from tfacts.queries.summary.parts import Asset, Assets, LookupTable, LookupTables, Sizes, Variable, Variables
from tfacts.queries.summary.signatures import parse_shape


def variables(analysis: Analysis) -> Variables:
    """The largest first."""
    uses = dict(analysis["variable_use"])
    found = (
        Variable(name, dtype, parse_shape(shape), _bytes(size), uses[name])
        for name, dtype, shape, size, _ in analysis["variable_contents"]
    )
    return Variables(sorted(found, key=lambda each: -(each.bytes or 0)))


def tables(analysis: Analysis) -> LookupTables:
    """By name."""
    labels, entries = dict(analysis["resource_label"]), dict(analysis["table_entries"])
    sources = {table: ", ".join(each for (each,) in rows) for table, rows in analysis.grouped("table_source").items()}
    unused = set(analysis.members("unused_table"))
    found = (
        LookupTable(
            labels[table], key, value, entries.get(table), sources.get(table, ""), kind == "mutable", table in unused
        )
        for table, key, value, kind in analysis["model_table"]
    )
    return LookupTables(sorted(found, key=lambda each: each.name))


def assets(analysis: Analysis) -> Assets:
    """By name."""
    return Assets(Asset(name, _bytes(size)) for name, size in analysis["asset_bytes"])


def sizes(analysis: Analysis) -> Sizes:
    return Sizes(**{part: int(size) for part, size in analysis["part_bytes"]})


def _bytes(text: str) -> int | None:
    return int(text) if text else None
