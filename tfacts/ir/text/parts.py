"""Finds the modules in a text: between the split markers of a lit test, and under the banners of a pass's log."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tfacts.ir.text.scanner import SPACE
from tfacts.support.diagnostics import InputError, Place, Source

SPLIT_MARKER = "// -----"
_MARKER = rf"{SPLIT_MARKER}(?![-0-9]|// IR Dump )[^\n]*"
_BANNER = r"(?m)^[ \t]*+(?:// -----// |(?:// *+)?\*\*\* )IR Dump (?:After|Before)\b[^\n]*"


def is_blank(source: Source) -> bool:
    """Whether a text holds only spaces, comments and banners."""
    return not _dumps(source.text, range(len(source.text)))


def split_source(source: Source) -> list[range]:
    """The stretches of a text between its split markers, and of each dump in them."""
    parts = _between(list(re.finditer(_MARKER, source.text)), range(len(source.text)))
    return [each for part in parts for each in _dumps(source.text, part) or [range(part.stop, part.stop)]]


def only_part(source: Source) -> range:
    """The text without its banners."""
    dumps = _dumps(source.text, range(len(source.text)))
    if len(dumps) > 1:
        raise InputError(
            Place(source, source.text.rfind("\n", 0, dumps[1].start) + 1),
            f"this banner starts another IR dump, and the log holds {len(dumps)}; save the one that you want as a file "
            "of its own, or take each in turn with 'tfacts rewrite --split-input-file'",
        )
    return dumps[0] if dumps else range(0)


def _dumps(text: str, stretch: range) -> list[range]:
    """The stretches between banners that are not blank."""
    may_have_banner = text.find("IR Dump ", stretch.start, stretch.stop) >= 0  # much quicker than the pattern
    banners = list(re.compile(_BANNER).finditer(text, stretch.start, stretch.stop)) if may_have_banner else []
    return [part for part in _between(banners, stretch) if not re.compile(SPACE).fullmatch(text, part.start, part.stop)]


def _between(dividers: Sequence[re.Match[str]], stretch: range) -> list[range]:
    starts = [stretch.start, *(each.end() for each in dividers)]
    ends = [*(each.start() for each in dividers), stretch.stop]
    return list(map(range, starts, ends))
