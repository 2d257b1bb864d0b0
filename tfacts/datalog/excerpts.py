"""The part of the built-in rules that some relations need. Soufflé takes minutes to check all of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from tfacts.datalog.engine import Program
from tfacts.support.diagnostics import Source

# In the built-in files, a declaration has a line of its own, and a rule starts and ends with a line.
_DECLARATION = re.compile(r"(?m)^(?://.*\n)*\.decl (\w+)\(.*\n")
_RULE = re.compile(r"(?m)^(?=\w+\()(?: *//.*\n|.*[^.\n]\n)*+.*\n")
_TEXT = re.compile(r'"(?:[^"\\]|\\.)*"|//.*')
_ALL_PAIRS = ("callee_closure", "must_follow", "runs")


def needed_for(program: Program, relations: Iterable[str]) -> list[str]:
    return [name for stratum in program.strata_for(relations) for name in stratum]


def neighbours(program: Program, relation: str) -> list[str]:
    """The relations that a command is likely to ask for next: those of the same pass, or else of the same file."""

    def home(name: str) -> Path:
        path = Path(program.declarations[name].at.source.name)
        return path.parent if path.parent.parent.name == "passes" else path

    here = home(relation)
    return [name for name in program.declarations if home(name) == here and name not in _ALL_PAIRS]


def excerpts(sources: Sequence[Source], program: Program, relations: Iterable[str]) -> list[Source]:
    """The files with only the rules that the relations and the facts need. All the heads of a rule stay declared."""
    wanted = frozenset(needed_for(program, [*relations, *program.inputs]))
    declared = set(wanted)

    def rule(found: re.Match[str]) -> str:
        heads = re.findall(r"(\w+)\(", _TEXT.sub("", found[0]).partition(":-")[0])
        if wanted.isdisjoint(heads):
            return ""
        declared.update(heads)
        return found[0]

    texts = [_RULE.sub(rule, source.text) for source in sources]
    texts = [_DECLARATION.sub(lambda found: found[0] if found[1] in declared else "", text) for text in texts]
    return [Source(source.name, text) for source, text in zip(sources, texts, strict=True)]
