"""How `why` tells of each built-in relation. A layer or a pass says that in a `why.toml` beside its rules."""

from __future__ import annotations

import tomllib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tfacts.datalog.ruleset import RULES_FOLDER


class Template(NamedTuple):
    """A helper or a fact with no phrase is left out of a short explanation, and its premises take its place."""

    holds: str = ""  # The phrase for a row, which names the relation's columns.
    absent: str = ""  # The phrase for a row that is missing.
    final: bool = False  # That a row is missing needs no further reason.
    closed: bool = False  # The proof of a row is shown only if the question is about it.
    backwards: bool = False  # The premises are told from last to first: the caller before the callee.
    implies: Sequence[str] = ()  # The premises that the phrase already states.
    # In place of an absent row whose first column is x, `[link, fact]` shows `fact(y)` for each `link(x, y)`.
    evidence: Sequence[Sequence[str]] = ()
    instead: str = ""  # Where a fact is missing, this relation's rows with the same first column are shown.


TEMPLATES: defaultdict[str | None, Template] = defaultdict(Template)
for _path in RULES_FOLDER.rglob("why.toml"):
    TEMPLATES.update((name, Template(**keys)) for name, keys in tomllib.loads(_path.read_text("utf-8")).items())
