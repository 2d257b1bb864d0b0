"""Keeps the checked rules, and the code compiled from them, in the user's cache folder.

Checking and compiling take longer than analysing a small module. A cache that is missing, stale, damaged or not
writable only costs time. Each file is one pickle that is replaced whole, so of two concurrent runs the last one wins.
"""

from __future__ import annotations

import atexit
import io
import marshal
import os
import pickle
import sys
import zlib
from collections import UserDict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

from tfacts.datalog.engine import Program, load_library
from tfacts.datalog.engine.program import compile_text
from tfacts.support.diagnostics import InputError, Source
from tfacts.support.files import atomic_write
from tfacts.support.memory import collector_paused

_MOST_FUNCTIONS = 1500  # Older compiled rules are dropped, so that the file stays quick to load.


@collector_paused()
def cached_program(sources: Sequence[Source], name: str = "rules") -> Program:
    """Like `load_library`, but from the cache if possible. The cache holds one program for each `name`."""
    key = (_engine_version(), [(source.name, source.text) for source in sources])
    match _load(name):
        case [stored_key, skeleton, rules] if stored_key == key:
            program: Program = _Unpickler(skeleton, sources).load()
            program.rules = _LazyRules(rules, sources)
        case _:
            program = load_library(*sources)
            skeleton = copy(program)
            skeleton.rules = {}
            rules = {relation: _pickled(each, sources) for relation, each in program.rules.items()}
            _store(name, (key, _pickled(skeleton, sources), rules))
    program.compile_text = _cached_compile
    return program


def _engine_version() -> list[int]:
    """A checksum of each module whose classes are pickled."""
    here = Path(__file__)
    paths = (*sorted(here.parent.glob("engine/*.py")), here.parents[1] / "support" / "diagnostics.py", here)
    return [zlib.crc32(path.read_bytes()) for path in paths]


@cache
def _stored_code() -> dict[str, bytes]:
    """Marshalled code by its source text, oldest first. The text depends on the join plan, and so on the input."""
    return _load("code") or {}


def _cached_compile(text: str) -> CodeType:
    stored = _stored_code()
    if text not in stored:
        stored[text] = marshal.dumps(compile_text(text))
        atexit.unregister(_store_code)  # Store once, however many texts are new.
        atexit.register(_store_code)
    code: CodeType = marshal.loads(stored[text])
    return code


def _store_code() -> None:
    _store("code", dict(list(_stored_code().items())[-_MOST_FUNCTIONS:]))


def _path(name: str) -> Path:
    """Each installation and each version of Python has its own files. Raises `RuntimeError` without a home folder."""
    folder = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(folder, "tfacts", f"{name}-{zlib.crc32(os.fsencode(__file__ + sys.version)):08x}.pickle")


def _load(name: str) -> Any:
    """The stored value, or None. Loading runs code, so a file that another user can write is ignored."""
    with suppress(OSError, RuntimeError, zlib.error), _path(name).open("rb") as file:
        status = os.fstat(file.fileno())
        if not hasattr(os, "getuid") or (status.st_uid == os.getuid() and not status.st_mode & 0o022):
            return pickle.loads(zlib.decompress(file.read()))
    return None


def _store(name: str, value: object) -> None:
    with suppress(OSError, RuntimeError, InputError), atomic_write(_path(name)) as partial:
        partial.touch(0o600, exist_ok=False)
        partial.write_bytes(zlib.compress(pickle.dumps(value), level=0))  # zlib adds a checksum.


class _LazyRules(UserDict[str, Any]):
    """A command needs few of the relations, so each one's rules are unpickled on first use."""

    def __init__(self, pickled: Mapping[str, bytes], sources: Sequence[Source]) -> None:
        self.data, self._sources = dict(pickled), sources

    def __getitem__(self, name: str) -> Any:
        if isinstance(rules := self.data[name], bytes):
            rules = self.data[name] = _Unpickler(rules, self._sources).load()
        return rules


def _pickled(value: object, sources: Sequence[Source]) -> bytes:
    """Pickle a value, with each source file replaced by its position in `sources`."""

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
