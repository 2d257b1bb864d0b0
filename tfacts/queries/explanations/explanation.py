"""An explanation, and the forms that it is shown in."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import wrap
from typing import Literal, NamedTuple, TypeAlias

from tfacts.queries.entities import Entity
from tfacts.queries.tables import Cell
from tfacts.support.escaping import dump_json, printable

Kind: TypeAlias = Literal["holds", "absent", "fails", "blocks", "note"]

_MARKS = {"holds": "- ", "absent": "- ", "fails": "- because: ", "blocks": "- blocked by: ", "note": "... "}
_DEEPEST_INDENT = 24  # Without a bound, the text would grow quadratically with the length of a chain.


class Step(NamedTuple):
    """A row that `holds`, is `absent` as a rule requires, `fails` to hold, or `blocks` a rule; or a `note`."""

    parent: int | None  # the index of the step that this one explains
    kind: Kind
    text: str
    relation: str = ""
    cells: tuple[tuple[str, Cell | None], ...] = ()  # by column; None is any value
    place: str = ""
    rule: str = ""  # file:line of the rule that applied, or that came closest
    meaning: str = ""  # the relation's `///` comment


@dataclass(frozen=True)
class Explanation:
    """The steps form a tree, in the order of reading. `str()` gives the text."""

    fact: str
    matches: int
    steps: tuple[Step, ...]

    @property
    def holds(self) -> bool:
        return self.matches > 0

    def __str__(self) -> str:
        return "".join(f"{printable(line)}\n" for line in self._lines())

    def _lines(self) -> Iterator[str]:
        count = f" for {self.matches:,} rows" if self.matches > 1 else ""
        yield f"{self.fact} {'holds' if self.holds else 'does not hold'}{count}."
        depths: list[int] = []
        defined = {""}
        for step in self.steps:
            depth = 0 if step.parent is None else depths[step.parent] + 1
            depths.append(depth)
            if not depth:
                yield ""
            indent = "  " * min(depth, _DEEPEST_INDENT) + (f"[{depth}] " if depth > _DEEPEST_INDENT else "")
            mark = _MARKS[step.kind] if depth or step.kind == "note" else ""
            place, rule = step.place and f"  ({step.place})", step.rule and f"  [{step.rule}]"
            yield f"{indent}{mark}{step.text}{place}{rule}"
            if step.meaning not in defined:
                defined.add(step.meaning)
                yield from (f"{indent}  | {line}" for line in wrap(f"{step.relation}: {step.meaning}", 110))

    def to_json(self) -> str:
        def record(index: int, step: Step) -> dict[str, object]:
            cells = {name: cell._asdict() if isinstance(cell, Entity) else cell for name, cell in step.cells}
            return {"id": index, **step._asdict(), "cells": cells}

        steps = [record(index, step) for index, step in enumerate(self.steps)]
        return dump_json({"fact": self.fact, "holds": self.holds, "matches": self.matches, "steps": steps})

    def to_dot(self) -> str:
        lines = ["digraph why {", "  rankdir=LR;", "  node [shape=box];"]
        for index, step in enumerate(self.steps):
            escaped = (re.sub(r'["\\]', r"\\\g<0>", line).replace("&", "&amp;") for line in _label(step))
            label = "".join(f"{line}\\l" for line in escaped)
            style = {"fails": ", style=dashed", "blocks": ", color=red", "note": ", shape=plaintext"}.get(step.kind, "")
            lines.append(f'  n{index} [label="{label}"{style}];')
            if step.parent is not None:
                lines.append(f"  n{step.parent} -> n{index};")
        return "\n".join([*lines, "}\n"])

    def to_mermaid(self) -> str:
        lines = ["flowchart LR", "  classDef fails stroke-dasharray:4", "  classDef blocks stroke:red"]
        for index, step in enumerate(self.steps):
            escaped = (re.sub(r"[^\w .,-]|_", lambda match: f"#{ord(match[0])};", line) for line in _label(step))
            style = f":::{step.kind}" if step.kind in ("fails", "blocks") else ""
            lines.append(f'  n{index}["{"<br>".join(escaped)}"]{style}')
            if step.parent is not None:
                lines.append(f"  n{step.parent} --> n{index}")
        return "\n".join([*lines, ""])


def _label(step: Step) -> list[str]:
    text = printable(_MARKS[step.kind].removeprefix("- ") + step.text)
    return [*wrap(text, 60), *(printable(line) for line in (step.place, step.rule) if line)]
