"""Keeps the checked rules, and the code compiled from them, in the user's cache folder.

Checking and compiling take longer than analysing a small module. A cache that is missing, stale, damaged or not
writable only costs time. Each file is one pickle that is replaced whole, so of two concurrent runs the last one wins.
"""

from __future__ import annotations

import atexit
import io
import os
import pickle
import sys
import zlib
from collections import UserDict
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any

from tfacts.datalog.engine import Program, load_library
from tfacts.datalog.engine.syntax import Constant, Variable
from tfacts.support.diagnostics import InputError, Source
from tfacts.support.files import atomic_write
from tfacts.support.memory import collector_paused

_MOST_CODE = 8 * 10**6  # bytes; past this the code is dropped, so that the file stays quick to load
_code: dict[str, _StoredCode] = {}  # of the latest program of each name


@collector_paused()
def cached_program(sources: Sequence[Source], name: str = "rules") -> Program:
    """Like `load_library`, but from the cache if possible. The cache holds one program for each `name`."""
    key = _engine_version(), [(each.name, zlib.crc32(each.text.encode(errors="surrogatepass"))) for each in sources]
    match _load(name):
        case [stored_key, terms, skeleton, rules] if stored_key == key:
            unpickle = _unpickler([*sources, *_unpickler(sources)(terms)])
            program: Program = unpickle(skeleton)
            program.rules = _Lazy(rules, unpickle)
        case _:
            program = load_library(*sources)
            _store(name, (key, *_pickled_program(program, sources)))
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


class _Lazy(UserDict[Any, Any]):
    """A command needs few of the relations, so what is stored for each is unpickled on first use."""

    def __init__(self, pickled: dict[Any, bytes], unpickle: Callable[[bytes], Any]) -> None:
        self.data, self._unpickle = pickled, unpickle

    def __getitem__(self, key: Any) -> Any:
        if isinstance(value := self.data[key], bytes):
            value = self.data[key] = self._unpickle(value)
        return value


class _StoredCode(_Lazy):
    """The prepared rules of each stratum. Which plans they have code for depends on the inputs so far."""

    def __init__(self, name: str, key: object, sources: Sequence[Source]) -> None:
        self._name, self._key, self._sources = name, key, sources
        stored_key, pickled, steps = _load(name) or (None, {}, {})
        is_usable = stored_key == key and sum(map(len, pickled.values())) <= _MOST_CODE
        self._pickled: dict[tuple[str, ...], bytes] = pickled if is_usable else {}
        self._steps: dict[tuple[str, ...], int] = steps if is_usable else {}
        super().__init__(dict(self._pickled), _unpickler(sources))

    def store(self) -> None:
        """Does nothing unless there is new code."""
        used = {stratum: rules for stratum, rules in self.data.items() if not isinstance(rules, bytes)}
        steps = {stratum: sum(len(rule.steps) for rule in rules) for stratum, rules in used.items()}
        if changed := [stratum for stratum in used if steps[stratum] != self._steps.get(stratum)]:
            source_id = _source_ids(self._sources)
            self._pickled |= {stratum: _pickled(used[stratum], source_id) for stratum in changed}
            self._steps |= steps
            _store(self._name, (self._key, self._pickled, self._steps))


def _source_ids(sources: Sequence[Source]) -> Callable[[object], int | None]:
    positions = {source: position for position, source in enumerate(sources)}
    return lambda each: positions[each] if isinstance(each, Source) else None


def _pickled_program(program: Program, sources: Sequence[Source]) -> tuple[bytes, bytes, dict[str, bytes]]:
    """The distinct terms, the program without its rules, and each relation's rules.

    Most objects of a rule are its variables and constants. Only checking needs their places, so equal ones become one.
    """
    positions: dict[object, int] = {}
    terms: list[Variable | Constant] = []
    source_id = _source_ids(sources)

    def shared_id(each: object) -> int | None:
        if not isinstance(each, Variable | Constant):
            return source_id(each)
        if (key := (type(each), each[0])) not in positions:
            positions[key] = len(sources) + len(terms)
            terms.append(each)
        return positions[key]

    skeleton = copy(program)
    skeleton.rules = {}
    rest = _pickled(skeleton, shared_id)
    rules = {relation: _pickled(each, shared_id) for relation, each in program.rules.items()}
    return _pickled(terms, source_id), rest, rules


def _pickled(value: object, id_of: Callable[[object], int | None]) -> bytes:
    class Pickler(pickle.Pickler):
        persistent_id = staticmethod(id_of)

    Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()


def _unpickler(shared: Sequence[object]) -> Callable[[bytes], Any]:
    class Unpickler(pickle.Unpickler):
        persistent_load = staticmethod(shared.__getitem__)

    return lambda data: Unpickler(io.BytesIO(data)).load()
