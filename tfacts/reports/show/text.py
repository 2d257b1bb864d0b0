"""A summary for a terminal. Unless it is wanted in full, it fits one screen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from textwrap import wrap

from tfacts.queries.summary import Summary
from tfacts.queries.summary.parts import Signature
from tfacts.reports.colours import Paint, painter
from tfacts.reports.show import listings, wording
from tfacts.reports.show.columns import GAP, aligned, shortened, width
from tfacts.reports.show.listings import Column, Listing, Section
from tfacts.support.escaping import defuse_commands, printable
from tfacts.support.units import counted

_HEIGHT, _WIDTH = 40, 100
_INDENT = "  "
_ROOM = _WIDTH - len(_INDENT)
_OPS_PER_LINE, _MOST_LINES_OF_OPS = 3, 6


@dataclass
class _Window:
    """The lines that a listing may take. If its rows need more, the last line says what is left out."""

    listing: Listing
    weight: int = 1  # its share of the spare lines
    per_line: int = 1
    most: int = _HEIGHT
    lines: int = 0

    @property
    def needed(self) -> int:
        return -(-len(self.listing.rows) // self.per_line)

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return self.listing.rows[: None if self.lines >= self.needed else (self.lines - 1) * self.per_line]


@dataclass
class _Block:
    heading: list[str]
    windows: list[_Window]


def render(summaries: Sequence[Summary], full: bool, colour: bool) -> str:
    write = _Writer(painter(colour), full)
    return defuse_commands("\n".join("".join(f"{line}\n" for line in write.summary(each)) for each in summaries))


def render_parts(parts: Iterable[Signature | Section]) -> str:
    """Some parts of a summary, in full."""
    write = _Writer(painter(colour=False), full=True)
    blocks = [write.section(each) if isinstance(each, Section) else write.signature(each) for each in parts]
    return defuse_commands("".join(f"{line}\n" for line in write.blocks(_opened(blocks))).removeprefix("\n"))


@dataclass
class _Writer:
    paint: Paint
    full: bool

    def summary(self, summary: Summary) -> Iterator[str]:
        overview = [
            self._title("", summary.model, wording.kind_text(summary)),
            *self._fields(wording.overview(summary, full=self.full)),
        ]
        signatures = wording.ranked_signatures(summary)
        contents = [*map(self.section, listings.contents(summary, full=self.full)), *self._ops(summary)]
        if self.full:
            blocks = _opened([*map(self.signature, signatures), *contents])
        else:
            blocks = self._fitted(signatures, contents, _HEIGHT - len(overview) - 2)
        yield from overview
        yield from self.blocks(blocks)
        if not self.full:
            yield from ("", self.paint(_footer(summary), "dim"))

    def blocks(self, blocks: Iterable[_Block]) -> Iterator[str]:
        for block in blocks:
            yield from ("", *block.heading, *(_INDENT + line for line in self._table(block.windows)))

    def _fitted(self, signatures: Sequence[Signature], contents: list[_Block], height: int) -> list[_Block]:
        """As many signatures as leave each listing a few lines are shown in detail, and the others in a line each."""
        detailed = [self.signature(each) for each in signatures[: _HEIGHT // 3]]
        for count in range(len(detailed), min(len(detailed), 1) - 1, -1):
            rest = signatures[count:]
            brief = [self.section(listings.signatures_in_brief(rest), weight=2)] if rest else []
            blocks = [*detailed[:count], *brief, *contents]
            if _height(blocks, 3) <= height:
                break
        _share_lines(blocks, height)
        return blocks

    def _title(self, before: str, name: str, after: str, painted: str = "") -> str:
        title = before + printable(name)
        after = self._cut(printable(after), _WIDTH - 20)
        title = self._cut(title, _WIDTH - len(GAP) - width(after))
        return (self.paint(title, "bold") + GAP + (painted or after)).rstrip()

    def _cut(self, text: str, room: int) -> str:
        return text if self.full else shortened(text, room)

    def _fields(self, fields: Iterable[tuple[str, str]], gap: int = len(GAP)) -> Iterator[str]:
        """Labelled sentences. On one screen each gets two lines at most."""
        listed = list(fields)
        margin = max((len(label) for label, _ in listed), default=0) + gap
        for label, text in listed:
            room = _ROOM - margin
            lines = wrap(printable(text), room, break_long_words=False, break_on_hyphens=False)
            for index, line in enumerate(lines if self.full or len(lines) < 2 else [lines[0], " ".join(lines[1:])]):
                start = " " * margin if index else self.paint(label, "dim") + " " * (margin - len(label))
                yield _INDENT + start + self._cut(line, room)

    def signature(self, signature: Signature) -> _Block:
        verdicts = wording.verdicts(signature)
        plain, painted = (each.text for each in verdicts), (self.paint(each.text, each.tone) for each in verdicts)
        title = self._title("Signature ", signature.name, ", ".join(plain), ", ".join(painted))
        fields = [(f"{label}:", text) for label, text in wording.remarks(signature, full=self.full)]
        windows = [_Window(each, weight=3) for each in listings.interface(signature, with_tensors=self.full)]
        return _Block([title, *(line for field in fields for line in self._fields([field], gap=1))], windows)

    def section(self, section: Section, weight: int = 1) -> _Block:
        return _Block([self._title("", section.title, section.totals)], [_Window(section.listing, weight)])

    def _ops(self, summary: Summary) -> list[_Block]:
        if not summary.ops:
            return []
        section = listings.ops(summary)
        listing = section.listing
        digits = len(listing.rows[0][1])
        rows: list[tuple[str, ...]] = [
            (op, f"{served:>{digits}} of {nodes}{GAP}") for op, served, nodes in listing.rows
        ]
        listing = listing._replace(columns=(Column("Op", "name"), Column("Served of all", "spec")), rows=rows)
        window = _Window(listing) if self.full else _Window(listing, per_line=_OPS_PER_LINE, most=_MOST_LINES_OF_OPS)
        return [_Block([self._title("", section.title, section.totals)], [window])]

    def _table(self, windows: Sequence[_Window]) -> Iterator[str]:
        if not any(window.needed for window in windows):
            return
        columns, per_line = windows[0].listing.columns, windows[0].per_line
        rows = _folded([row for window in windows for row in window.rows], per_line)
        lines = iter(aligned(columns * per_line, rows, None if self.full else _ROOM, self.paint))
        for window in windows:
            yield from (next(lines) for _ in range(0, len(window.rows), per_line))
            if window.lines < window.needed:
                yield self.paint(f"... {window.listing.rest(len(window.rows))}", "dim")


def _footer(summary: Summary) -> str:
    functions = sum(len(each.traces) for each in summary.functions) if summary.signatures else 0
    counts = {"concrete function": functions, "other MetaGraph": len(summary.tag_sets[1:])}
    extras = "".join(f", {counted(count, noun)}" for noun, count in counts.items() if count)
    return f"--all shows more: every row uncut, tensor names{extras}."


def _folded(rows: list[tuple[str, ...]], per_line: int) -> list[tuple[str, ...]]:
    """Several rows side by side, to be read down each column."""
    height = -(-len(rows) // per_line)
    padded = rows + [("",) * len(row) for row in rows[:1]] * (height * per_line - len(rows))
    return [sum(padded[line::height], ()) for line in range(height)]


def _windows(blocks: Sequence[_Block]) -> list[_Window]:
    return [window for block in blocks for window in block.windows]


def _opened(blocks: list[_Block]) -> list[_Block]:
    """Give each listing all the lines that it needs."""
    for window in _windows(blocks):
        window.lines = window.needed
    return blocks


def _height(blocks: Sequence[_Block], share: int) -> int:
    """The lines that the blocks take, if a listing gets this many for each unit of its weight."""
    rows = sum(min(window.needed, share * window.weight) for window in _windows(blocks))
    return rows + sum(1 + len(block.heading) for block in blocks)


def _share_lines(blocks: Sequence[_Block], height: int) -> None:
    """Each listing gets two lines. The one with the fewest for its weight then gets the next, while any is spare."""
    windows = _windows(blocks)
    for window in windows:
        window.lines = min(window.needed, 2)
    for _ in range(height - _height(blocks, 0) - sum(window.lines for window in windows)):
        if wanting := [window for window in windows if window.lines < min(window.needed, window.most)]:
            min(wanting, key=lambda window: window.lines / window.weight).lines += 1
