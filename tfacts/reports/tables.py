"""A table as text, JSON, CSV or Parquet."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Callable, Mapping, Sequence
from textwrap import indent

from tfacts.queries.entities import Entity
from tfacts.queries.tables import Cell, Table, flatten
from tfacts.support.diagnostics import InputError
from tfacts.support.escaping import printable

_FORMULA = re.compile(r"[\t\r\n]|\s*[-+=@]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def render_table(format: str, table: Table | Mapping[str, Table]) -> str | bytes:
    """Only "parquet" gives bytes. The formats "table" and "json" also hold several tables, each under its name."""
    writers: dict[str, Callable[[Table], str | bytes]]
    writers = {"table": format_table, "csv": format_csv, "json": format_json, "parquet": format_parquet}
    if format not in writers:
        raise InputError("--format", f"unknown format '{format}'; the formats are {', '.join(writers)}")
    if isinstance(table, Table):
        return writers[format](table)
    if format == "table":
        return "\n".join(f"{name}:\n{format_table(each)}" for name, each in table.items())
    if format == "json":
        return _format_named_json(table)
    if len(table) != 1:
        raise InputError("--format", f"{format} holds one table, and {len(table)} were given")
    return writers[format](*table.values())


def format_table(table: Table) -> str:
    if not table.columns:
        return _verdict(table)
    lines: list[Sequence[str]] = [table.columns, *([printable(cell) for cell in row] for row in table.labelled_rows())]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def _verdict(table: Table) -> str:
    return "true\n" if table.rows else "false\n"


def format_json(table: Table) -> str:
    def record(row: tuple[Cell, ...]) -> str:
        cells = (cell._asdict() if isinstance(cell, Entity) else cell for cell in row)
        return json.dumps(dict(zip(table.columns, cells, strict=True)))

    if not table.columns:
        return _verdict(table)
    return "[\n" + ",\n".join(f"  {record(row)}" for row in table.rows) + "\n]\n" if table.rows else "[]\n"


def _format_named_json(tables: Mapping[str, Table]) -> str:
    members = (f"{json.dumps(name)}: {format_json(table).rstrip()}" for name, table in tables.items())
    return "{\n" + indent(",\n".join(members), "  ") + "\n}\n"


def format_csv(table: Table) -> str:
    columns, text = list(flatten(table)), io.StringIO()
    writer = csv.writer(text)
    writer.writerow(column.name for column in columns)
    writer.writerows(zip(*(map(_escape_formula, column.cells) for column in columns), strict=True))
    return text.getvalue()


def _escape_formula(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, and takes one that starts with `'` as text."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def format_parquet(table: Table) -> bytes:
    try:
        import pyarrow  # type: ignore[import-untyped]
        from pyarrow import parquet
    except ImportError as error:
        raise InputError("--format", f"parquet needs pyarrow ({error}); run: pip install 'tfacts[parquet]'") from None

    types = {bool: pyarrow.bool_(), int: pyarrow.int64(), float: pyarrow.float64(), str: pyarrow.string()}
    data = io.BytesIO()
    parquet.write_table(
        pyarrow.table({name: pyarrow.array(cells, types[of]) for name, of, cells in flatten(table)}), data
    )
    return data.getvalue()
