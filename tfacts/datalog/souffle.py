"""Runs the rules on the `souffle` program."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

from tfacts.datalog.engine import Row
from tfacts.datalog.engine.budget import limit_for_own_rules
from tfacts.datalog.engine.fact_files import file_format, format_rows
from tfacts.datalog.engine.strata import dependencies
from tfacts.datalog.outline import copies
from tfacts.datalog.ruleset import INCLUDE_FOLDER, Ruleset
from tfacts.diagnostics import InputError
from tfacts.files import read_bytes, write_text
from tfacts.limits import Limit

_BYTES_TO_START = 200 * 10**6
_BYTES_PER_ROW = 400  # for all the relations and their indexes
_ALL_PAIRS = ("callee_closure", "must_follow")
_INSTALL = "see https://souffle-lang.github.io/install, or leave the engine at its default, 'embedded'"
# With rfc4180, Soufflé quotes every symbol, and writes a quote inside as \"".
_FIELD = re.compile(r'(?:"((?:\\""(?=.)|[^"])*)"|([^\t\n]*))([\t\n])', re.DOTALL)


class SouffleDatabase:
    """Soufflé is slow to start, so its first run derives every relation but those that can be very large."""

    def __init__(self, ruleset: Ruleset, load: Callable[[str], Iterable[Row]]) -> None:
        self._ruleset = ruleset
        self._program = ruleset.program
        self._load = load
        self._rows: dict[str, Collection[Row]] = {}
        self._output: dict[str, bytes] = {}

    def __getitem__(self, name: str) -> Collection[Row]:
        if name not in self._rows:
            if name in self._program.inputs and not self._program.rules[name] and not self._ruleset.sources:
                self._rows[name] = set(self._load(name))
            else:
                if name not in self._output:
                    self._run([name] if self._output else list(dict.fromkeys([name, *self._ordinary_relations()])))
                self._rows[name] = set(_read_rows(self._output[name]))
        return self._rows[name]

    def _ordinary_relations(self) -> list[str]:
        program = self._program
        needed = {name for rules in program.rules.values() for name in dependencies(rules)}
        large = {self._ruleset.hidden.get(name, name) for name in _ALL_PAIRS}
        results = [name for name in program.declarations if name not in needed | large]
        return [name for stratum in program.strata_for(results) for name in stratum]

    def _run(self, wanted: Sequence[str]) -> None:
        with tempfile.TemporaryDirectory(prefix="tfacts-") as temporary:
            folder = Path(temporary)
            limit = limit_for_own_rules(self._write_facts(folder))
            own = self._ruleset.user_declarations
            lines = [
                *self._includes(folder),
                *(f'.output {name}(filename="{name}.rows", rfc4180=true, delimiter="\\t")' for name in wanted),
                *(f".limitsize {name}(n={limit.value() + 1}) .printsize {name}" for name in own),
            ]
            write_text(folder / "main.dl", "\n".join([*lines, ""]))
            folders = [Path(source.name).resolve().parent for source in self._ruleset.sources]
            printed = _souffle(folder, folders, limit if self._ruleset.sources else None)
            for name, size in re.findall(r"(?m)^(\w+)\t([0-9]+)$", printed):
                if name in own and int(size) > limit.value():
                    raise limit.exceeded(own[name].at, "the rules of this relation derive")
            self._output |= {name: read_bytes(folder / f"{name}.rows") for name in wanted}

    def _write_facts(self, folder: Path) -> int:
        """Gives the size of the largest relation."""
        largest = 0
        for directive in self._program.directives:
            rows = list(self._load(directive.relation))
            write_text(folder / f"{directive.relation}.facts", format_rows(rows, (), file_format(directive)))
            largest = max(largest, len(rows))
        return largest

    def _includes(self, folder: Path) -> Iterator[str]:
        """A user's file is copied as clean UTF-8, and keeps its name in Soufflé's messages."""
        write_text(folder / "built_in.dl", "\n".join(source.text for source in self._ruleset.built_in_sources))
        yield '.include "built_in.dl"'
        for number, (name, text) in enumerate(copies(self._ruleset.sources).items()):
            write_text(folder / name, text)
            if number < len(self._ruleset.sources):
                yield f'#include "{name}"'


def _souffle(folder: Path, include_folders: Sequence[Path], limit: Limit | None) -> str:
    """Gives what it printed. `.limitsize` stops only recursion, so with a `limit` its memory is bounded too."""
    program = shutil.which(os.environ.get("SOUFFLE") or "souffle")
    if program is None:
        cause = "a flag or setting asks for this engine, but there is no 'souffle' program on the PATH or in $SOUFFLE"
        raise InputError("souffle", f"{cause}; {_INSTALL}")
    flags = (
        [f"--include-dir={each}" for each in (INCLUDE_FOLDER, *include_folders)]
        if include_folders
        else ["--no-preprocessor"]
    )
    command = [os.path.abspath(program), "-F", ".", "-D", ".", *flags, "main.dl"]  # noqa: PTH100 (links stay)
    try:
        process = subprocess.Popen(command, cwd=folder, stdout=PIPE, stderr=PIPE, text=True, errors="replace")
    except OSError as error:
        raise InputError(program, f"cannot run: {error.strerror}; {_INSTALL}") from None
    with process:
        try:
            if limit:
                _bound_memory(process.pid, limit.value() * _BYTES_PER_ROW + _BYTES_TO_START)
            printed, errors = process.communicate()
        finally:
            process.kill()
    if limit and process.returncode and "bad_alloc" in errors:
        raise limit.exceeded("souffle", "it ran out of memory: the rules need room for")
    if process.returncode:
        said = re.sub(r"\buser\d+_", "", (errors or printed).strip())
        raise InputError(
            "souffle",
            f"it failed with status {process.returncode}:\n{said}",
            [("souffle", f"version 2.5 is known to work; {_INSTALL}")],
        )
    return printed


def _bound_memory(process: int, size: int) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(OSError, ValueError, OverflowError):  # it has ended, or has a lower bound already
            resource.prlimit(process, resource.RLIMIT_DATA, (size, size))


def _read_rows(data: bytes) -> Iterator[Row]:
    row: list[int | str] = []
    for field in _FIELD.finditer(data.decode("utf-8", "surrogateescape")):
        quoted, bare, end = field.groups()
        if quoted is not None:
            row.append(quoted.replace('\\""', '"'))
        elif bare != "()":
            row.append(int(bare) if re.fullmatch("-?[0-9]+", bare) else bare)
        if end == "\n":
            yield tuple(row)
            row = []
