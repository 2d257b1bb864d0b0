"""The rules that an analysis runs, built in and the user's, and the engine that runs them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from tfacts import facts
from tfacts.datalog.engine import Declaration, Program, load_program
from tfacts.datalog.engine.lexer import scan
from tfacts.datalog.engine.syntax import Unsupported
from tfacts.datalog.outline import Outline, relation_names, replace_tokens
from tfacts.datalog.program_cache import cached_program
from tfacts.support.diagnostics import InputError, Source
from tfacts.support.files import as_source, read_source

ENGINES = ("embedded", "souffle")
RULES_FOLDER = Path(__file__).with_name("rules")
INCLUDE_FOLDER = Path(__file__).with_name("include")
_OPEN_TYPES = ("Op", "Value", "Block", "Resource")  # Users write rules with these, so none can be hidden.


def rule_sources() -> list[Source]:
    """The schema and all the built-in rules."""
    return own_sources([*facts.SCHEMA, *sorted(RULES_FOLDER.rglob("*.dl"))])


def own_sources(paths: Iterable[Path]) -> list[Source]:
    """Rule files of this package. The size limit applies only to inputs."""
    return [as_source(str(path), path.read_bytes()) for path in paths]


@cache
def built_in_program() -> Program:
    return cached_program(rule_sources())


@cache
def private_relations() -> frozenset[str]:
    """The built-in relations without a `///` comment, which a user's rule file may neither read nor add to."""
    return frozenset(name for name, each in built_in_program().declarations.items() if not each.doc)


class Ruleset:
    """A user's relation hides a derived one of the same name, so no new built-in rule can break a user's file."""

    def __init__(self, sources: Sequence[Source] = (), engine: str = "embedded") -> None:
        if engine not in ENGINES:
            raise InputError("--engine", f"unknown engine '{engine}'; choose {' or '.join(ENGINES)}")
        self.sources = tuple(sources)
        self.engine = engine
        self.outline = Outline(self.sources)

    @property
    def files(self) -> list[Path]:
        """The user's rule files, and those that they include."""
        return self.outline.files

    @property
    def user_declarations(self) -> dict[str, Declaration]:
        return self.outline.declarations

    @cached_property
    def hidden(self) -> Mapping[str, str]:
        """The new name of each built-in relation or type that the user's rules hide."""
        program = built_in_program()
        names = (name for name in self.user_declarations if name in program.declarations and name not in program.inputs)
        types = (
            name for name in self.outline.type_parents if name in program.types.declared and name not in _OPEN_TYPES
        )
        return {name: f"tfacts_{name}" for name in (*names, *types)}

    def built_in(self, relation: str) -> str:
        """The name that a built-in relation has beside the user's rules."""
        return self.hidden.get(relation, relation)

    @cached_property
    def built_in_sources(self) -> list[Source]:
        return [renamed(source, self.hidden) for source in rule_sources()] if self.hidden else rule_sources()

    @cached_property
    def program(self) -> Program:
        """The checked rules. For Soufflé these are only the built-in ones, since it reads the user's files itself."""
        for name in self.outline.undeclared():
            if name.text.removeprefix("tfacts_") in private_relations():  # A hidden relation has this prefix.
                remedy = "'tfacts query --list' shows the public ones; for a relation of your own, add a .decl"
                raise InputError(name.at, f"the built-in relation '{name.text}' is private: {remedy}")
        library = cached_program(self.built_in_sources, "renamed-rules") if self.hidden else built_in_program()
        if not self.sources or self.engine == "souffle":
            return library
        try:
            return self._on_top_of(library)
        except Unsupported as error:
            place, _, message = error.diagnostics[0]
            raise InputError(place, f"{message}; --engine souffle runs the whole language") from None

    @cached_property
    def embedded_program(self) -> Program | None:
        """Rules that are meant for Soufflé, as the embedded engine would run them; None if it cannot."""
        try:
            program = self._on_top_of(self.program)
        except InputError:
            return None
        return program if program.inputs == self.program.inputs else None

    def _on_top_of(self, library: Program) -> Program:
        return load_program(*self.sources, include_folders=[INCLUDE_FOLDER], library=library)

    @cached_property
    def declarations(self) -> Mapping[str, Declaration]:
        return {**self.user_declarations, **self.program.declarations}


def read_ruleset(rules: Sequence[str | Path], engine: str) -> Ruleset:
    paths = [rules] if isinstance(rules, str | Path) else rules
    return Ruleset([read_source(Path(path)) for path in paths], engine)


def renamed(source: Source, names: Mapping[str, str]) -> Source:
    """A copy of a built-in rule file in which some relations or types have other names. Only types have capitals."""
    if not any(name in source.text for name in names):
        return source
    tokens = list(scan(source))
    types = (each for each in tokens if each.kind == "name" and each.text[0].isupper())
    found = (*relation_names(tokens), *types)
    return Source(source.name, replace_tokens(source, {each: names[each.text] for each in found if each.text in names}))
