"""What a user's rule files declare, found without parsing them, since they may use any of Soufflé's language."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfacts.datalog.engine import Declaration
from tfacts.datalog.engine.lexer import find_include
from tfacts.datalog.engine.syntax import Column
from tfacts.support.diagnostics import Place, Source
from tfacts.support.files import read_source

HEADER = "tfacts.dl"

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)
_INCLUDE = re.compile(r'^[ \t]*[#.][ \t]*include[ \t]*("[^"\n]+"|<[^>\n]+>)', re.MULTILINE)
_ONCE = re.compile(r"^[ \t]*(?:#[ \t]*pragma[ \t]+|\.)once\b", re.MULTILINE)
_DECLARATION = re.compile(r"\.decl\s+(\w+(?:\s*,\s*\w+)*)\s*\(([^)]*)\)")
_OUTPUT = re.compile(r"\.output\s+(\w+(?:\.\w+)*(?:\s*,\s*\w+(?:\.\w+)*)*)")
_TYPE = re.compile(r"\.type\s+(\w+)\s*(?:<:|=)\s*(\w+)")
# The group is an operation whose result depends on the size of a number. What comes before it only looks like one.
_ARITHMETIC = re.compile(
    r"""(?x) :- | choice-domain | \#[ \t]*include.*
    | [(,=<>]\s*-\s*(?=\d)                                        # the sign of a constant
    | \d\.\d+\s*[-+*^] | [-+*^]\s*(?=\d+\.\d|to_float\b)          # an operation on floats
    | ( [-+*^] | \b(?:bshl|bshr|bshru|sum|range|to_number)\b )"""
)


class Outline:
    """Only the top level counts: what is inside a component has other names."""

    def __init__(self, sources: Sequence[Source]) -> None:
        code = [(source, _top_level(source.text)) for source in _with_includes(sources)]
        self.files = [Path(source.name).absolute() for source, _ in code]
        self.declarations = {each.name: each for source, text in code for each in _declarations(source, text)}
        everything = "\n".join(text for _, text in code)
        outputs = re.findall(r"[\w.]+", " ".join(_OUTPUT.findall(everything)))
        self.outputs = [name for name in dict.fromkeys(outputs) if "." not in name]
        self.type_parents: dict[str, str] = dict(_TYPE.findall(everything))  # of a union, its first member
        self.first_arithmetic = next((place for source, _ in code for place in _arithmetic(source)), None)


def inlined(sources: Sequence[Source]) -> str:
    """The files and those that they include, as one text that includes nothing."""
    texts = (_without_comments(source.text) for source in _with_includes(sources))
    return "\n".join(_ONCE.sub("", _INCLUDE.sub("", text)) for text in texts)


def copies(sources: Sequence[Source]) -> dict[str, str]:
    """The texts of the files, then of those that they include, for one folder: each under a plain name."""
    files = _with_includes(sources)
    names = [f"user{number}_" + re.sub(r"(?a)[^\w.-]", "_", Path(each.name).name) for number, each in enumerate(files)]
    name_of = {Path(each.name).resolve(): name for each, name in zip(files, names, strict=True)}
    texts = {}
    for source, name in zip(files, names, strict=True):
        texts[name] = f"{source.text}\n"
        for match, path in reversed(list(_includes(source))):
            texts[name] = texts[name][: match.start(1)] + f'"{name_of[path.resolve()]}"' + texts[name][match.end(1) :]
    return texts


def _without_comments(text: str) -> str:
    """Offsets and lines stay as they were."""
    return _COMMENT.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)


def _without_strings(text: str) -> str:
    return re.sub(_STRING, lambda match: " " * len(match[0]), _without_comments(text))


def _arithmetic(source: Source) -> Iterator[Place]:
    return (Place(source, match.start()) for match in _ARITHMETIC.finditer(_without_strings(source.text)) if match[1])


def _top_level(text: str) -> str:
    code = _without_strings(text)
    while (inner := re.sub(r"\{[^{}]*\}", lambda match: " " * len(match[0]), code)) != code:
        code = inner
    return code


def _includes(source: Source) -> Iterator[tuple[re.Match[str], Path]]:
    for match in _INCLUDE.finditer(_without_comments(source.text)):
        name = match[1][1:-1]
        if name != HEADER and (path := find_include(name, [Path(source.name).parent])):
            yield match, path


def _with_includes(sources: Sequence[Source]) -> list[Source]:
    found, seen = list(sources), {Path(source.name).resolve() for source in sources}
    for source in found:
        for _, path in _includes(source):
            if path.resolve() not in seen:
                seen.add(path.resolve())
                found.append(read_source(path))
    return found


def _declarations(source: Source, code: str) -> Iterator[Declaration]:
    for match in _DECLARATION.finditer(code):
        columns = tuple(Column(*pair) for pair in re.findall(r"(\w+)\s*:\s*([\w.]+)", match[2]))
        yield from (
            Declaration(name, columns, "", Place(source, match.start())) for name in re.findall(r"\w+", match[1])
        )
