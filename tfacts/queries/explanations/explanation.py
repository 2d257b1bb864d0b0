"""An explanation, and its forms for programs. `tfacts.reports.explanations` has those for people."""

from __future__ import annotations

import re
from dataclasses import dataclass
from textwrap import wrap
from typing import Literal, NamedTuple, TypeAlias

from tfacts.queries.entities import Entity
from tfacts.queries.tables import Cell
from tfacts.support.display import Displayable
from tfacts.support.escaping import dump_json, printable

Kind: TypeAlias = Literal["holds", "absent", "fails", "blocks", "note"]

MARKS = {"holds": "- ", "absent": "- ", "fails": "- because: ", "blocks": "- blocked by: ", "note": "... "}
MOST_ANSWERS = 3  # Without `full`, no more rows or findings than this are explained.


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


class Answer(NamedTuple):
    """What a person needs first of one row or finding."""

    step: int  # the index of the step at the top of its tree
    cause: str
    place: str = ""  # of the cause
    predicts: str = ""
    fix: str = ""


@dataclass(frozen=True, repr=False)
class Explanation(Displayable):
    """The steps form a tree for each answer, in the order of reading. `str()` gives the text."""

    fact: str  # or the rule's id
    matches: int  # rows, or findings
    steps: tuple[Step, ...]
    answers: tuple[Answer, ...]
    verdict: str  # `holds` and `matches` in words
    full: bool

    @property
    def holds(self) -> bool:
        return self.matches > 0

    @property
    def cause(self) -> str:
        """That of the first answer."""
        return self.answers[0].cause

    def to_json(self) -> str:
        def record(index: int, step: Step) -> dict[str, object]:
            cells = {name: cell._asdict() if isinstance(cell, Entity) else cell for name, cell in step.cells}
            return {"id": index, **step._asdict(), "cells": cells}

        steps = [record(index, step) for index, step in enumerate(self.steps)]
        head = {"fact": self.fact, "holds": self.holds, "matches": self.matches, "cause": self.cause}
        return dump_json({**head, "answers": [answer._asdict() for answer in self.answers], "steps": steps})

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
    text = printable(MARKS[step.kind].removeprefix("- ") + step.text)
    return [*wrap(text, 60), *(printable(line) for line in (step.place, step.rule) if line)]
