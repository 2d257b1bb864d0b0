"""A summary as JSON. Fields may be added; `format_version` rises when one is removed or changes its meaning."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfacts.queries.summary import Summary
from tfacts.support.escaping import dump_json

FORMAT_VERSION = 1


def render(summaries: Sequence[Summary]) -> str:
    first, *others = (_plain(vars(summary)) for summary in summaries)
    return dump_json({"format_version": FORMAT_VERSION, **first, "other_meta_graphs": others})


def _plain(value: Any) -> Any:
    """A named tuple becomes an object. `json` would make an array of it."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, tuple) else value
