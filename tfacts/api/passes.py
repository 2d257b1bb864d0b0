"""Describes the passes and their options."""

from collections.abc import Sequence

from tfacts.rewriter import known_passes, parse_passes
from tfacts.rewriter.base import Pass, option_text, takes_text
from tfacts.support.arguments import listed


def list_passes(passes: Sequence[str] | None = None) -> dict[str, str]:
    """The help of every pass, or of those that `passes` name. A wrong name or option raises, as in a rewrite."""
    chosen = known_passes().values() if passes is None else [type(each) for each in parse_passes(listed(passes))]
    return {each.name: _help(each) for each in chosen}


def _help(of: type[Pass]) -> str:
    lines = [of.__doc__ or ""]
    for name, field in of.option_fields().items():
        choices = "TEXT" if takes_text(field) else "|".join(field.metadata["choices"]) or "true|false"
        choices = "NUMBER" if type(field.default) is int else choices
        lines += [f"{name}={choices} (default: {option_text(field.default) or 'none'})", f"  {field.metadata['help']}"]
    return "\n".join(lines)
