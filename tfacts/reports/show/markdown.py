"""A summary for a model card or a pull request, in GitHub's Markdown."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from tfacts.queries.summary import Summary
from tfacts.queries.summary.parts import Signature
from tfacts.reports.markdown_text import code, prose
from tfacts.reports.show import listings, wording
from tfacts.reports.show.listings import Column, Listing, Section

_MOST_SIGNATURES = 5
_MOST_TENSORS = 30
_MOST_ROWS = 10


def render(summaries: Sequence[Summary], full: bool) -> str:
    return "\n\n".join(block for summary in summaries for block in _blocks(summary, full) if block) + "\n"


def _blocks(summary: Summary, full: bool) -> Iterator[str]:
    yield f"## {code(summary.model)}"
    yield _bullets([("Format", wording.kind_text(summary)), *wording.overview(summary, full=full)])
    signatures = wording.ranked_signatures(summary)
    detailed = len(signatures) if full else _MOST_SIGNATURES
    for signature in signatures[:detailed]:
        yield from _signature(signature, full)
    if rest := signatures[detailed:]:
        yield from _section(listings.signatures_in_brief(rest), _MOST_TENSORS)
    for section in (*listings.contents(summary, full=full), listings.ops(summary)):
        yield from _section(section, None if full else _MOST_ROWS)


def _bullets(fields: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- **{label.capitalize()}:** {prose(text)}" for label, text in fields)


def _signature(signature: Signature, full: bool) -> Iterator[str]:
    yield f"### Signature {code(signature.name)}"
    verdicts = wording.verdicts(signature)
    words = ", ".join(each.text if each.tone == "clean" else f"**{each.text}**" for each in verdicts)
    yield f"Behaviour: {words}."
    yield _bullets(wording.remarks(signature, full=full))
    yield from _table(listings.interface(signature, with_tensors=full), None if full else _MOST_TENSORS)


def _section(section: Section, most: int | None) -> Iterator[str]:
    yield f"### {section.title}"
    yield section.totals and f"{section.totals[0].upper()}{section.totals[1:]}."
    yield from _table([section.listing], most)


def _table(parts: Sequence[Listing], most: int | None) -> Iterator[str]:
    if not (filled := listings.filled_columns(parts)):
        return
    columns = [parts[0].columns[position] for position in filled]
    lines = [[each.title for each in columns], ["--:" if each.kind == "number" else "---" for each in columns]]
    for row in (row for part in parts for row in part.rows[:most]):
        lines.append([_cell(column, row[position]) for column, position in zip(columns, filled, strict=True)])
    yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
    if left_out := [part.rest(most) for part in parts if most is not None and len(part.rows) > most]:
        yield f"Not shown: {'; '.join(left_out)}. `tfacts show --all` has every row."


def _cell(column: Column, text: str) -> str:
    if column.kind == "number" or not text:
        return text
    return (prose if column.kind == "remark" else code)(text).replace("|", "\\|")
