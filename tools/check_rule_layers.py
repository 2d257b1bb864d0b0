"""Hold the rules to their layers, as import-linter holds the Python.

uv run tools/check_rule_layers.py

`core` uses only the facts, and `state` also uses `core`. A pass uses those and its own relations. The checks use those,
their own, and the public relations of the passes. `summary` also uses those of the checks.
Only its own layer or pass gives a relation rows; `core` may also add to the facts,
and `summary` to what the checks are asked about.
A relation that another file uses has a comment above its declaration, and a private one is used somewhere.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import tfacts
from tfacts.datalog.comparison import comparison_program
from tfacts.datalog.engine import Declaration, Program
from tfacts.datalog.engine.syntax import Atom, nested_literals
from tfacts.datalog.ruleset import built_in_program
from tfacts.support.diagnostics import Place

_LAYERS = ("facts", "core", "state", "passes", "checks", "summary")
_DEMANDS = ("checked_op", "checked_outputs")
_PACKAGE = Path(tfacts.__file__).parent


def owner(at: Place) -> tuple[str, str]:
    """The layer of a place, and its pass if it is in one."""
    parts = Path(at.source.name).with_suffix("").parts
    layer, first, *_ = parts[len(parts) - parts[::-1].index("rules") :] if "rules" in parts[-4:] else ("facts", "")
    return layer, first if layer == "passes" else ""


def may_use(user: tuple[str, str], used: Declaration) -> bool:
    layer, _ = owner(used.at)
    if layer == "passes" and user[0] in ("checks", "summary"):
        return bool(used.doc)
    return user == owner(used.at) or _LAYERS.index(layer) < _LAYERS.index(user[0])


def may_add(user: tuple[str, str], head: Declaration) -> bool:
    is_demand = user[0] == "summary" and head.name in _DEMANDS
    return is_demand or user == owner(head.at) or (user[0], owner(head.at)[0]) == ("core", "facts")


def has_comment(declaration: Declaration) -> bool:
    text = declaration.at.source.text
    return text[: text.rfind(".decl", 0, declaration.at.offset + len(".decl"))].splitlines()[-1].startswith("//")


def violations(program: Program, python_words: set[str]) -> Iterator[str]:
    used: set[str] = set()
    for rule in (rule for rules in program.rules.values() for rule in rules):
        at, head = rule.head.at, program.declarations[rule.head.relation]
        if not may_add(owner(at), head):
            yield f"{at}: this gives rows to '{head.name}', which belongs to {head.at}"
        for atom in (each for each in nested_literals(rule.body) if isinstance(each, Atom)):
            declaration = program.declarations[atom.relation]
            used.update({declaration.name} - {head.name})
            if not may_use(owner(at), declaration):
                yield f"{at}: this layer or pass may not use '{declaration.name}', which belongs to {declaration.at}"
            if declaration.at.source.name != at.source.name and not has_comment(declaration):
                yield f"{declaration.at}: another file uses '{declaration.name}', so a comment must say when it holds"
    for name, declaration in program.declarations.items():
        if not declaration.doc and name not in used and name not in python_words:
            yield f"{declaration.at}: nothing uses '{name}'"
        if name in python_words and not has_comment(declaration):
            yield f"{declaration.at}: Python reads '{name}', so a comment must say when it holds"


def main() -> int:
    readers = (
        path
        for part in ("api", "checks", "datalog/comparison", "queries/summary", "rewriter")
        for path in (_PACKAGE / part).rglob("*.py")
    )
    words = {word for path in readers for word in re.findall(r'"(\w+)"', path.read_text(encoding="utf-8"))}
    words |= comparison_program().inputs
    found = sorted(set(violations(built_in_program(), words)))
    sys.stderr.writelines(f"{line}\n" for line in found)
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
