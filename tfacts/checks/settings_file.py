"""Finds the TOML table of the settings, and reads typed values from it. An error names the file and the key."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from tfacts.support.diagnostics import InputError, suggestion
from tfacts.support.files import read_source

T = TypeVar("T")
_TYPES = {str: "a string", int: "a whole number", list: "a list", dict: "a table", bool: "a boolean", float: "a float"}


def unknown(kind: str, name: str, known: Collection[str]) -> str:
    return f"unknown {kind} '{name}'" + (suggestion(name.lower(), known) or f"; choose from {', '.join(known)}")


@dataclass(frozen=True)
class Entry:
    """A value of a TOML file, and the keys that lead to it."""

    file: Path
    keys: tuple[str | int, ...]
    value: Any

    def __getitem__(self, key: str | int) -> Entry:
        return replace(self, keys=(*self.keys, key), value=self.value[key])

    def __str__(self) -> str:
        """The place of the value, such as `tfacts.toml:suppress[0].reason`."""
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.keys)
        return f"{self.file}:{path[1:]}" if path else str(self.file)

    def error(self, message: str) -> InputError:
        return InputError(self, message)

    @property
    def _name(self) -> str:
        """The key of the value, or of the list that holds it."""
        return next(key for key in reversed(self.keys) if isinstance(key, str))

    def _as(self, wanted: type[T], hint: str = "") -> T:
        if type(self.value) is not wanted:
            what = f"'{self._name}'" if self._name == self.keys[-1] else f"each item of '{self._name}'"
            raise self.error(f"{what} must be {_TYPES[wanted]}, not {_TYPES.get(type(self.value), 'a date')}{hint}")
        return self.value

    def table(self, known: Collection[str], kind: str = "key") -> dict[str, Entry]:
        for key in self._as(dict):
            if key not in known:
                raise self[key].error(unknown(kind, key, known))
        return {key: self[key] for key in self.value}

    def pairs(self) -> list[tuple[Entry, Entry]]:
        """Each key of a table, as an entry of its own, and its value."""
        return [(replace(self[key], value=key), self[key]) for key in self._as(dict)]

    def items(self) -> list[Entry]:
        hint = ""
        if isinstance(self.value, str):
            hint = f'; write {self.keys[-1]} = ["{self.value}"]'
        elif isinstance(self.value, dict):
            hint = f"; write [[{'.'.join(map(str, self.keys))}]], with double brackets"
        return [self[index] for index in range(len(self._as(list, hint)))]

    def string(self) -> str:
        if not self._as(str).strip():
            raise self.error(
                f"'{self._name}' is empty" if self._name == self.keys[-1] else f"an item of '{self._name}' is empty"
            )
        return self._as(str)

    def choice(self, kind: str, known: Collection[str]) -> str:
        if self._as(str) not in known:
            raise self.error(unknown(kind, self.value, known))
        return self._as(str)

    def boolean(self) -> bool:
        return self._as(bool, "; write true or false, without quotes")

    def count(self) -> int:
        if self._as(int, "; write it without quotes" if isinstance(self.value, str) else "") < 1:
            raise self.error(f"'{self.keys[-1]}' must be at least 1")
        return self._as(int)

    def path(self) -> Path:
        if not self.string().isprintable():
            raise self.error(f"'{self.keys[-1]}' holds a control character; write / in a path, not \\")
        return self.file.parent / self.string()


def find_table(start: Path) -> Entry | None:
    """The settings in `start` or its nearest parent that has some. tfacts.toml wins over pyproject.toml."""
    for folder in (start, *start.parents):
        own, project = folder / "tfacts.toml", folder / "pyproject.toml"
        if own.is_file():
            return read_table(own)
        # Parse pyproject.toml only if it mentions tfacts, so that an unrelated syntax error does not stop us.
        if project.is_file() and "tfacts" in read_source(project).text and (table := _tool_table(_parse(project))):
            return table
    return None


def read_table(file: Path) -> Entry:
    document = _parse(file)
    if file.name != "pyproject.toml" and list(document.value) != ["tool"]:
        return document
    if table := _tool_table(document):
        return table
    raise InputError(file, "this file has no [tool.tfacts] table")


def _tool_table(document: Entry) -> Entry | None:
    tools = document.value.get("tool")
    return document["tool"]["tfacts"] if isinstance(tools, dict) and "tfacts" in tools else None


def _parse(file: Path) -> Entry:
    import tomllib  # slow to import

    try:
        return Entry(file, (), tomllib.loads(read_source(file).text))
    except (ValueError, RecursionError) as error:  # Besides bad syntax: a huge number, or very deep nesting.
        cause, _, where = str(error).partition(" (at ")
        place = ":".join([str(file), *re.findall(r"\d+", where)])
        raise InputError(place, f"this is not valid TOML: {cause[0].lower()}{cause[1:]}") from None
