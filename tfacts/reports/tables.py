"""A table as text, JSON, CSV or Parquet."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from textwrap import indent

from tfacts.queries.tables import Cell, Entity, Table, flatten
from tfacts.support.diagnostics import InputError

_FORMULA = re.compile(r"[\t\r\n]|\s*[-+=@]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def format_table(table: Table) -> str:
    if not table.columns:
        return _verdict(table)
    lines: list[Sequence[str]] = [table.columns, *([_printable(str(cell)) for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def format_named_tables(tables: Mapping[str, Table]) -> str:
    return "\n".join(f"{name}:\n{format_table(table)}" for name, table in tables.items())


def _verdict(table: Table) -> str:
    return "true\n" if table.rows else "false\n"


def _printable(text: str) -> str:
    """A name must not break its row, or send the terminal a command."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def format_json(table: Table) -> str:
    def record(row: tuple[Cell, ...]) -> str:
        cells = (cell._asdict() if isinstance(cell, Entity) else cell for cell in row)
        return json.dumps(dict(zip(table.columns, cells, strict=True)))

    if not table.columns:
        return _verdict(table)
    return "[\n" + ",\n".join(f"  {record(row)}" for row in table.rows) + "\n]\n" if table.rows else "[]\n"


def format_named_json(tables: Mapping[str, Table]) -> str:
    members = (f"{json.dumps(name)}: {format_json(table).rstrip()}" for name, table in tables.items())
    return "{\n" + indent(",\n".join(members), "  ") + "\n}\n"


def format_csv(table: Table) -> str:
    columns, text = list(flatten(table)), io.StringIO()
    writer = csv.writer(text)
    writer.writerow(column.name for column in columns)
    writer.writerows(zip(*(map(_inert, column.cells) for column in columns), strict=True))
    return text.getvalue()


def _inert(cell: object) -> object:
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
