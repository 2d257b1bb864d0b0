"""The formats of `tfacts show`. Each is the module of its name, imported only when it is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

from tfacts.queries.summary import Summary
from tfacts.support.diagnostics import InputError

_FORMATS = ("text", "json", "markdown", "html")


def render_summary(
    format: str, summary: Summary | Sequence[Summary], *, full: bool = False, colour: bool = False
) -> str:
    """One document for a summary, or for those of several MetaGraphs of one model.

    Text and Markdown leave rows out unless `full`; JSON and HTML never do. `colour` applies to text.
    """
    if format not in _FORMATS:
        raise InputError("--format", f"unknown format {format!r}; the formats are {', '.join(_FORMATS)}")
    summaries = [summary] if isinstance(summary, Summary) else list(summary)
    if not summaries:
        raise InputError("render_summary", "expected at least one summary")
    options: dict[str, dict[str, bool]] = {"text": {"full": full, "colour": colour}, "markdown": {"full": full}}
    document: str = import_module(f"{__name__}.{format}").render(summaries, **options.get(format, {}))
    return document
