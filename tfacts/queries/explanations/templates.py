"""How `why` tells of each built-in relation. A folder of rules says that in a `why.toml`.

An entry is a phrase, a list of phrases, or a table of the keys of `Template`. The first phrase that fits a row is used.

    {op}                    The column, in the user's names. An empty text does not fit.
    {reason!s}, {type!d}    The text without quotes, and a type as its dtype.
    {known_access.op}       That column of the nearest such row in the proof. A longer path goes on from that row.
    {role=init}, {op=$to}   This prints nothing, and fits if the column has that text, or equals that other column.
"""

from __future__ import annotations

import tomllib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from tfacts.datalog.ruleset import RULES_FOLDER


class Template(NamedTuple):
    """A row with no phrase is left out of a short explanation, and its premises take its place."""

    holds: Sequence[str] = ()  # The phrases for a row.
    absent: Sequence[str] = ()  # The phrases for a row that is missing. One fits if it names just the given columns.
    cause: bool = False  # An explanation that comes to such a row leads with it.
    open: bool = False  # The row's premises are shown below it.
    minor: bool = False  # The row and its proof are left out, unless the question or a user's rule names it.
    final: bool = False  # That a row is missing needs no further reason.
    link: bool = False  # The row is one link of a chain.
    backwards: bool = False  # The premises are told from last to first.
    callee: str = ""  # The row says that `op` calls the function in this column, or the function of this parameter.
    # In place of an absent row whose first column is x, `[link, fact]` shows `fact(y)` for each `link(x, y)`.
    evidence: Sequence[Sequence[str]] = ()
    instead: str = ""  # If a row is missing or has no steps, this relation's row with the same first column is shown.


def _template(entry: Any) -> Template:
    keys: dict[str, Any] = entry if isinstance(entry, dict) else {"holds": entry}
    single: dict[str, Any] = {key: [keys[key]] for key in ("holds", "absent") if isinstance(keys.get(key), str)}
    return Template(**keys | single)


TEMPLATES: defaultdict[str, Template] = defaultdict(Template)
for _path in RULES_FOLDER.rglob("why.toml"):
    TEMPLATES.update((name, _template(entry)) for name, entry in tomllib.loads(_path.read_text("utf-8")).items())
