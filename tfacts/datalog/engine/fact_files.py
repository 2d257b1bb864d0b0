"""Reads and writes relations in Soufflé's file format."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tfacts.datalog.engine.functors import BITS, fits
from tfacts.datalog.engine.syntax import Directive, Row, unsupported
from tfacts.support.diagnostics import InputError, Place, Source
from tfacts.support.files import decode, read_bytes

_NUMBER = re.compile(r" *[-+]?[0-9]{1,32} *")


class FileFormat(NamedTuple):
    delimiter: str = "\t"
    quoted: bool = False  # as RFC 4180 has it
    headers: bool = False


def file_format(directive: Directive) -> FileFormat:
    parameters = directive.parameters
    for key, value in parameters.items():
        is_known_io = key == "IO" and (value == "file" or (value == "stdout" and directive.kind == "output"))
        if not is_known_io and key not in ("filename", "delimiter", "rfc4180", "headers"):
            raise unsupported(directive.at, f"the parameter {key}={value}")
    if "\0" in parameters.get("filename", ""):
        raise InputError(directive.at, "a file name cannot hold a null character")
    quoted = parameters.get("rfc4180") == "true"
    delimiter = parameters.get("delimiter", "," if quoted else "\t")
    if not delimiter:
        raise InputError(directive.at, "the delimiter is empty")
    return FileFormat(delimiter, quoted, parameters.get("headers") == "true")


def read_rows(path: Path, bases: Sequence[str], form: FileFormat) -> Iterator[Row]:
    source = Source(str(path), decode(read_bytes(path), path))
    records = _records(source, form)
    if form.headers:
        next(records, None)
    for offset, fields in records:
        if fields == [""] and list(bases) not in ([], ["symbol"]):
            continue  # a blank line
        if len(fields) < len(bases):
            raise InputError(Place(source, offset), f"expected {len(bases)} field(s), found {len(fields)}")
        row: list[int | str] = []
        for field, base in zip(fields, bases, strict=False):  # Soufflé ignores further fields
            if base == "number" and not (_NUMBER.fullmatch(field) and fits(int(field))):
                raise InputError(Place(source, offset), f"field {len(row) + 1} is not a {BITS}-bit number: {field!r}")
            row.append(int(field) if base == "number" else field)
        yield tuple(row)


def _records(source: Source, form: FileFormat) -> Iterator[tuple[int, list[str]]]:
    """The offset and the fields of each record."""
    text, offset = source.text, 0
    delimiter = re.escape(form.delimiter)
    field = re.compile(rf'(?:"((?:[^"]|"")*+)"|(?!")(.*?))(?:({delimiter})|\r?\n|\Z)')
    while offset < len(text):
        start, end = offset, text.find("\n", offset) % (len(text) + 1)
        line = text[start:end].removesuffix("\r")
        if not form.quoted or '"' not in line:
            offset = end + 1
            yield start, line.split(form.delimiter)
            continue
        fields = []
        while True:
            match = field.match(text, offset)
            if match is None:
                raise InputError(Place(source, offset), "a quoted field must be closed, and end at a delimiter")
            fields.append(match[2] if match[1] is None else match[1].replace('""', '"'))
            offset = match.end()
            if not match[3]:
                break
        yield start, fields


def format_rows(rows: Iterable[Row], columns: Sequence[str], form: FileFormat) -> str:
    needs_quotes = re.compile(rf'["\r\n]|{re.escape(form.delimiter)}|\A\Z').search

    def field(value: int | str) -> str:
        if form.quoted and isinstance(value, str) and needs_quotes(value):
            return '"' + value.replace('"', '""') + '"'
        return str(value)

    lines = [form.delimiter.join(columns)] if form.headers else []
    lines += (form.delimiter.join(map(field, row)) if row else "()" for row in sorted(rows))
    return "".join(f"{line}\n" for line in lines)
