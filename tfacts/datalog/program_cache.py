"""Keeps a checked program, and the code compiled from it, in the user's cache folder.

Checking and compiling take longer than analysing a small module. There are three files: the program without its rules;
the code; and the rules, which are read only to compile new code or to give a proof.
"""

from __future__ import annotations

import atexit
import io
import pickle
import zlib
from collections import UserDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any

from tfacts.datalog.engine import Program, load_library
from tfacts.datalog.engine.prepared import PreparedRule
from tfacts.datalog.engine.syntax import Constant, Rule, Variable
from tfacts.support import cache
from tfacts.support.diagnostics import Source
from tfacts.support.memory import collector_paused

_MOST_CODE = 8 * 10**6  # bytes; past this the code is dropped, so that the file stays quick to load
_code: dict[str, _StoredCode] = {}  # of the latest program of each name


@collector_paused()
def cached_program(sources: Sequence[Source], name: str = "rules") -> Program:
    """Like `load_library`, but from the cache if possible. The cache holds one program for each `name`."""
    key = _engine_version(), [(each.name, zlib.crc32(each.text.encode(errors="surrogatepass"))) for each in sources]
    rules = _StoredRules(f"{name}-written", key, sources)
    if skeleton := cache.load(name, key):
        program: Program = _unpickler(sources)(skeleton)
        program.rules = rules
    else:
        program = load_library(*sources)
        rules.store(program)
        without_rules = copy(program)
        without_rules.rules = {}
        cache.store(name, key, _pickler(sources)(without_rules))
    program.prepared_strata = _code[name] = _StoredCode(f"{name}-code", key, sources)
    return program


def _engine_version() -> list[int]:
    """A checksum of each module whose classes are pickled."""
    here = Path(__file__)
    paths = (*sorted(here.parent.glob("engine/*.py")), here.parents[1] / "support" / "diagnostics.py", here)
    return [zlib.crc32(path.read_bytes()) for path in paths]


@atexit.register
def _store_code() -> None:
    for code in _code.values():
        code.store()


class _Lazy(UserDict[Any, Any]):
    """A command needs few of the relations, so what is stored for each is unpickled on first use."""

    def __init__(self, pickled: dict[Any, bytes], unpickle: Callable[[bytes], Any]) -> None:
        self.data, self._unpickle = pickled, unpickle

    def __getitem__(self, key: Any) -> Any:
        if isinstance(value := self.data[key], bytes):
            value = self.data[key] = self._unpickle(value)
        return value


class _StoredRules(Mapping[str, Sequence[Rule]]):
    def __init__(self, name: str, key: object, sources: Sequence[Source]) -> None:
        self._name, self._key, self._sources = name, key, sources

    def __getitem__(self, relation: str) -> Sequence[Rule]:
        return self._rules[relation]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rules)

    def __len__(self) -> int:
        return len(self._rules)

    @cached_property
    def _rules(self) -> Mapping[str, Sequence[Rule]]:
        if (stored := cache.load(self._name, self._key)) is None:
            self.store(program := load_library(*self._sources))
            return program.rules
        terms, rules = stored
        return _Lazy(rules, _unpickler([*self._sources, *_unpickler(self._sources)(terms)]))

    def store(self, program: Program) -> None:
        """Most objects of a rule are variables and constants. Only checking needs their places, so equal ones merge."""
        positions: dict[object, int] = {}
        terms: list[Variable | Constant] = []

        def term_id(each: object) -> int | None:
            if not isinstance(each, Variable | Constant):
                return None
            if (key := (type(each), each[0])) not in positions:
                positions[key] = len(self._sources) + len(terms)
                terms.append(each)
            return positions[key]

        pickled = _pickler(self._sources, term_id)
        rules = {relation: pickled(each) for relation, each in program.rules.items()}
        cache.store(self._name, self._key, (_pickler(self._sources)(terms), rules))


class _StoredCode(_Lazy):
    """The prepared rules of each stratum. Which plans they have code for depends on the inputs so far."""

    def __init__(self, name: str, key: object, sources: Sequence[Source]) -> None:
        self._name, self._key, self._sources = name, key, sources
        pickled, steps = cache.load(name, key) or ({}, {})
        is_usable = sum(map(len, pickled.values())) <= _MOST_CODE
        self._pickled: dict[tuple[str, ...], bytes] = pickled if is_usable else {}
        self._steps: dict[tuple[str, ...], int] = steps if is_usable else {}
        super().__init__(dict(self._pickled), _unpickler(sources))

    def store(self) -> None:
        """Does nothing unless there is new code."""
        used: dict[tuple[str, ...], list[PreparedRule]]
        used = {stratum: rules for stratum, rules in self.data.items() if not isinstance(rules, bytes)}
        steps = {stratum: sum(len(rule.steps) for rule in rules) for stratum, rules in used.items()}
        if changed := [stratum for stratum in used if steps[stratum] != self._steps.get(stratum)]:
            pickled = _pickler(self._sources)
            self._pickled |= {stratum: pickled(used[stratum]) for stratum in changed}
            self._steps |= steps
            cache.store(self._name, self._key, (self._pickled, self._steps))


def _pickler(
    sources: Sequence[Source], other_id: Callable[[object], int | None] = lambda _: None
) -> Callable[[object], bytes]:
    """A source, and whatever else has an id, is stored as its position in the list that `_unpickler` is given."""
    positions = {source: position for position, source in enumerate(sources)}

    class Pickler(pickle.Pickler):
        def persistent_id(self, each: object) -> int | None:
            return positions[each] if isinstance(each, Source) else other_id(each)

        def reducer_override(self, each: object) -> Any:
            """A named tuple's own constructor is Python code, and takes twice as long."""
            return (tuple.__new__, (type(each), tuple(each))) if isinstance(each, tuple) else NotImplemented

    def pickled(value: object) -> bytes:
        Pickler(file := io.BytesIO()).dump(value)
        return file.getvalue()

    return pickled


def _unpickler(shared: Sequence[object]) -> Callable[[bytes], Any]:
    class Unpickler(pickle.Unpickler):
        persistent_load = staticmethod(shared.__getitem__)

    return lambda data: Unpickler(io.BytesIO(data)).load()
