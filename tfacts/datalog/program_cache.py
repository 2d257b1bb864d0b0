"""Keeps the checked rules, and the code compiled from them, in the user's cache folder.

Checking and compiling take longer than analysing a small module. A cache that is missing, stale, damaged or not
writable only costs time.
"""

from __future__ import annotations

import io
import marshal
import pickle
import zlib
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path
from types import CodeType

from tfacts.datalog import engine
from tfacts.datalog.cache_files import append_record, read_records, replace_records
from tfacts.datalog.engine import Program, load_library
from tfacts.datalog.engine.program import compile_text
from tfacts.datalog.engine.syntax import Rule
from tfacts.support.diagnostics import Source
from tfacts.support.memory import collector_paused

_MOST_RECORDS = 50  # more are merged into one, which loads faster


@collector_paused()
def cached_program(sources: Sequence[Source], name: str = "rules") -> Program:
    """As `load_library`. The cache holds one program of each `name`."""
    version = _code_version()
    key = (version, [(source.name, source.text) for source in sources])
    match read_records(name):
        case [stored_key, outline, rules] if stored_key == key:
            program: Program = _Unpickler(outline, sources).load()
            program.rules = _StoredRules(rules, sources)
        case _:
            program = load_library(*sources)
            without_rules = copy(program)
            without_rules.rules = {}
            rules = {relation: _pickled(each, sources) for relation, each in program.rules.items()}
            replace_records(name, key, _pickled(without_rules, sources), rules)
    program.compile_text = _StoredCode(version)
    return program


def _code_version() -> list[int]:
    package = Path(engine.__file__).parent
    paths = (*sorted(package.glob("*.py")), package.parents[1] / "support" / "diagnostics.py", Path(__file__))
    return [zlib.crc32(path.read_bytes()) for path in paths]


class _StoredRules(Mapping[str, Sequence[Rule]]):
    """A command needs few of the relations, so each one's rules are unpickled on first use."""

    def __init__(self, pickled: Mapping[str, bytes], sources: Sequence[Source]) -> None:
        self._pickled = pickled
        self._sources = sources
        self._rules: dict[str, Sequence[Rule]] = {}

    def __getitem__(self, name: str) -> Sequence[Rule]:
        if name not in self._rules:
            self._rules[name] = _Unpickler(self._pickled[name], self._sources).load()
        return self._rules[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._pickled)

    def __len__(self) -> int:
        return len(self._pickled)


class _StoredCode:
    """Generated code depends on the plan, and so on the input: each run appends the texts that were new to it."""

    def __init__(self, version: object) -> None:
        self._compiled: dict[str, bytes] = {}
        records = read_records("code")
        is_current = records[:1] == [version]
        for record in records[1:] if is_current else ():
            self._compiled |= record
        if not is_current or len(records) > _MOST_RECORDS:
            replace_records("code", version, self._compiled)

    def __call__(self, text: str) -> CodeType:
        if text not in self._compiled:
            self._compiled[text] = marshal.dumps(compile_text(text))
            append_record("code", {text: self._compiled[text]})
        code: CodeType = marshal.loads(self._compiled[text])
        return code


def _pickled(value: object, sources: Sequence[Source]) -> bytes:
    class Pickler(pickle.Pickler):
        def persistent_id(self, each: object) -> int | None:
            return sources.index(each) if isinstance(each, Source) else None

    Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, sources: Sequence[Source]) -> None:
        super().__init__(io.BytesIO(data))
        self._sources = sources

    def persistent_load(self, position: int) -> Source:
        return self._sources[position]
