"""Parses protobuf's text format, and notes the first place that the loader's stricter C++ parser would refuse."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator

from google.protobuf import text_format

from tfacts.formats.messages import Message, new_message, pool
from tfacts.ir.surroundings import Objection
from tfacts.support.diagnostics import InputError, Place, Source
from tfacts.support.files import as_source
from tfacts.support.limits import check_depth

BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_ONLY_PYTHON = r"(?<![\w.])(?:\+|\d++_|0[bo])|\xa0"
_STRUCTURE = re.compile(rf"(?P<opens>[{{<])|(?P<closes>[}}>])|#.*|{STRING}|(?P<odd>{_ONLY_PYTHON})")
# So many characters or escapes of a string. The digits of an escape stay with it.
_PIECE = re.compile(r"(?:\\.[0-9a-fA-F]{0,8}+|.){1,2000}+")
_LONG = 10_000


def parse_text(place: str, data: bytes, kind: str, may_quote: bool) -> tuple[Message, Objection | None]:
    source = as_source(place, data)
    objections = list(_scan(source))
    if data.startswith(BYTE_ORDER_MARKS):
        objections.append(Objection(1, "a byte order mark"))
    try:
        try:
            message = text_format.ParseLines(_lines(source), new_message(kind), descriptor_pool=pool())  # type: ignore[attr-defined]
        except text_format.ParseError as error:  # Merging differs only in that it lets a field be given twice.
            objections.append(Objection(error.GetLine() or 1, "a second value for one field"))
            message = text_format.MergeLines(_lines(source), new_message(kind), descriptor_pool=pool())
    except (text_format.ParseError, RecursionError, ValueError) as error:
        if isinstance(error, text_format.ParseError) and error.GetLine():
            place = f"{place}:{error.GetLine()}:{error.GetColumn() or 1}"
        cause = re.sub(r"^\d+(?::\d+)? : (?:'.*': )?", "", str(error))[:200]
        kind = kind.removeprefix("serving.")
        raise InputError(place, f"this {kind} is malformed or truncated{f': {cause}' if may_quote else ''}") from None
    return message, min(objections, default=None)


def _scan(source: Source) -> Iterator[Objection]:
    """Refuse nesting that is too deep for the parser, and give the first spelling that only Python takes."""
    depth = deepest = 0
    has_objected = False
    for match in _STRUCTURE.finditer(source.text):
        depth += (match.lastgroup == "opens") - (match.lastgroup == "closes")
        if depth > deepest:
            check_depth(deepest := depth, Place(source, match.start()), "this")
        if match.lastgroup == "odd" and not has_objected:
            has_objected = True
            cause = "a no-break space" if match[0].isspace() else "a number in Python's spelling"
            yield Objection(source.line_and_column(match.start())[0], cause)


def _lines(source: Source) -> Iterator[str]:
    """The parser takes a hundred bytes of memory for each escape of one literal, so a long one becomes many."""
    for match in re.finditer(r"(?m)^.*$", source.text):
        line = re.sub("[\udc80-\udcff]", lambda byte: f"\\{ord(byte[0]) & 0xFF:o}", match[0])  # what was not UTF-8
        yield re.sub(rf"#.*|{STRING}", _in_pieces, line) if len(line) > _LONG else line


def _in_pieces(token: re.Match[str]) -> str:
    """Adjacent literals are one string."""
    text, quote = token[0], token[0][0]
    return text if quote == "#" else (quote * 2).join(_PIECE.findall(text, 0, len(text) - 1)) + text[-1]
