"""What a user's rule files declare and use. They may hold any of Soufflé's language, so they are only tokenized."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise, takewhile
from pathlib import Path

from tfacts.datalog.engine import Declaration
from tfacts.datalog.engine.lexer import Token, find_include, included_name, scan
from tfacts.datalog.engine.syntax import Column
from tfacts.support.diagnostics import Place, Source
from tfacts.support.files import read_source

HEADER = "tfacts.dl"

_LISTS_OF_RELATIONS = (".decl", ".input", ".output", ".printsize", ".limitsize")
_CAN_OVERFLOW = {"+", "-", "*", "^", "bshl", "bshr", "bshru", "sum", "range", "to_number"}
_BEFORE_A_SIGN = {"(", "[", ",", "=", "!=", "<", "<=", ">", ">="}


class Outline:
    """`declarations`, `outputs` and `type_parents` leave out what is inside a component, which has other names."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._tokens: dict[Source, list[Token]] = {}
        self._included: dict[Token, Source] = {}
        self._read(sources)
        self.files = [Path(source.name).absolute() for source in self._tokens]
        tokens = list(chain(*self._tokens.values()))
        if any(token.text == ".init" for token in tokens):
            tokens = _join_qualified_names(tokens)
        self._top_level, self._components = _split_off_components(tokens)
        self.declarations = {each.name: each for each in _declarations(self._top_level)}
        outputs = (name.text for rest in _statements(self._top_level, ".output") for name in _listed(rest))
        self.outputs = [name for name in dict.fromkeys(outputs) if "." not in name]
        # The parent of a union is its first member.
        self.type_parents = {rest[0].text: rest[2].text for rest in _statements(self._top_level, ".type") if rest[2:]}
        self.first_arithmetic = next(_arithmetic(tokens), None)

    def _read(self, sources: Sequence[Source]) -> None:
        waiting, by_path = list(sources), {Path(source.name).resolve(): source for source in sources}
        for source in waiting:
            self._tokens[source] = list(scan(source))
            for token in self._tokens[source]:
                if token.kind == "include" and included_name(token) != HEADER and (path := find_include(token)):
                    if path.resolve() not in by_path:
                        waiting.append(by_path.setdefault(path.resolve(), read_source(path)))
                    self._included[token] = by_path[path.resolve()]

    def undeclared(self) -> Iterator[Token]:
        """Each use of a relation that the files do not declare themselves."""
        own = set(self.declarations)
        own |= {name.text for token, name in pairwise(self._top_level) if token.kind == "macro"}
        yield from (name for name in relation_names(self._top_level) if name.text not in own)
        own |= {each.name for each in _declarations(self._components)}
        yield from (name for name in relation_names(self._components) if name.text not in own)

    def may_name(self, relation: str) -> bool:
        """A macro can paste any name together."""
        return any(relation in source.text or "##" in source.text for source in self._tokens)

    def inlined(self) -> str:
        """The files and those that they include, as one text that includes nothing."""
        return "\n".join(
            replace_tokens(source, {token: "" for token in tokens if token.kind in ("include", "once")})
            for source, tokens in self._tokens.items()
        )

    def copies(self) -> Iterator[tuple[str, str]]:
        """A plain name and a text for each file, given ones first. The copies include each other within one folder."""
        names = {
            source: f"user{number}_" + re.sub(r"(?a)[^\w.-]", "_", Path(source.name).name)
            for number, source in enumerate(self._tokens)
        }
        includes = {token: f'{token.text[0]}include "{names[source]}"' for token, source in self._included.items()}
        for source, tokens in self._tokens.items():
            yield names[source], replace_tokens(source, {each: includes[each] for each in tokens if each in includes})


def replace_tokens(source: Source, replacements: Mapping[Token, str]) -> str:
    """The text of a file with some of its tokens replaced, and a line break at its end."""
    parts, start = [], 0
    for token in sorted(replacements, key=lambda token: token.at.offset):
        parts += [source.text[start : token.at.offset], replacements[token]]
        start = token.at.offset + len(token.text)
    return "".join([*parts, source.text[start:], "\n"])


def relation_names(tokens: Sequence[Token]) -> Iterator[Token]:
    """A relation's name stands before `(`, or in the list after a directive. Elsewhere the name is a variable's."""
    for before, token, after in zip([*tokens[:1], *tokens], tokens, tokens[1:], strict=False):
        if token.kind == "name" and after.text == "(" and before.text not in ("@", "$", ".functor"):
            yield token
    for rest in _statements(tokens, *_LISTS_OF_RELATIONS):
        yield from _listed(rest)


def _statements(tokens: Sequence[Token], *directives: str) -> Iterator[Sequence[Token]]:
    """For each directive of the given kinds, the tokens between it and the next directive."""
    starts = [index for index, token in enumerate(tokens) if token.kind == "directive"]
    return (
        tokens[start + 1 : end] for start, end in pairwise([*starts, len(tokens)]) if tokens[start].text in directives
    )


def _listed(tokens: Sequence[Token]) -> Sequence[Token]:
    """The items of the comma-separated list that the tokens start with."""
    commas = list(takewhile(lambda token: token.text == ",", tokens[1::2]))
    return tokens[: 2 * len(commas) + 1 : 2]


def _declarations(tokens: Sequence[Token]) -> Iterator[Declaration]:
    for rest in _statements(tokens, ".decl"):
        names = _listed(rest)
        inside = [token.text for token in takewhile(lambda token: token.text != ")", rest[2 * len(names) :])]
        columns = tuple(map(Column, inside[::4], inside[2::4]))  # The tokens of a column are `name : type ,`.
        yield from (Declaration(name.text, columns, "", name.at) for name in names)


def _join_qualified_names(tokens: Iterable[Token]) -> list[Token]:
    """Make one token of `instance.name`."""
    joined: list[Token] = []
    for token in tokens:
        match joined[-2:]:
            case [Token("name") as owner, Token(text=".") as dot] if token.at.offset == dot.at.offset + 1:
                joined[-2:] = [owner._replace(text=f"{owner.text}.{token.text}")]
            case _:
                joined.append(token)
    return joined


def _split_off_components(tokens: Iterable[Token]) -> tuple[list[Token], list[Token]]:
    top_level: list[Token] = []
    components: list[Token] = []
    is_inside, depth = False, 0
    for token in tokens:
        is_inside = is_inside or token.text == ".comp"
        (components if is_inside else top_level).append(token)
        if is_inside and token.text in ("{", "}"):
            depth += 1 if token.text == "{" else -1
            is_inside = depth > 0
    return top_level, components


def _arithmetic(tokens: Sequence[Token]) -> Iterator[Place]:
    """The operations whose result depends on the size of Soufflé's integers."""
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token.text in _CAN_OVERFLOW:
            is_sign = token.text == "-" and before.text in _BEFORE_A_SIGN and after.kind in ("number", "float")
            has_float = after.text == "to_float" or any(t.kind == "float" and "." in t.text for t in (before, after))
            if token.kind == "name" or not (is_sign or has_float or before.text == "choice"):  # as in `choice-domain`
                yield token.at
