"""Runs the rules on the `souffle` program."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

from tfacts.datalog.engine import Row
from tfacts.datalog.engine.fact_files import file_format, format_rows
from tfacts.datalog.ruleset import INCLUDE_FOLDER, Ruleset
from tfacts.diagnostics import InputError
from tfacts.files import read_bytes, write_text

_INSTALL = "see https://souffle-lang.github.io/install, or leave the engine at its default, 'embedded'"
# With rfc4180, Soufflé quotes every symbol, and writes a quote inside as \"".
_FIELD = re.compile(r'(?:"((?:\\""(?=.)|[^"])*)"|([^\t\n]*))([\t\n])', re.DOTALL)


class SouffleDatabase:
    """Each run gives a relation and all that it is derived from, so most later questions need no run."""

    def __init__(self, ruleset: Ruleset, load: Callable[[str], Iterable[Row]]) -> None:
        self._ruleset = ruleset
        self._program = ruleset.program
        self._load = load
        self._rows: dict[str, Collection[Row]] = {}

    def __getitem__(self, name: str) -> Collection[Row]:
        if name not in self._rows:
            if name in self._program.inputs and not self._ruleset.sources:
                self._rows[name] = set(self._load(name))
            elif name in self._program.declarations:
                self._run([each for stratum in self._program.strata_for([name]) for each in stratum])
            else:
                self._run([name])
        return self._rows[name]

    def _run(self, relations: Sequence[str]) -> None:
        wanted = [name for name in relations if name not in self._rows]
        with tempfile.TemporaryDirectory(prefix="tfacts-") as temporary:
            folder = Path(temporary)
            self._write_facts(folder, relations)
            outputs = (f'.output {name}(filename="{name}.rows", rfc4180=true, delimiter="\\t")' for name in wanted)
            write_text(folder / "main.dl", "\n".join([*self._includes(folder, relations), *outputs, ""]))
            _souffle(folder, [Path(source.name).resolve().parent for source in self._ruleset.sources])
            for name in wanted:
                self._rows[name] = set(_read_rows(folder / f"{name}.rows"))

    def _write_facts(self, folder: Path, needed: Collection[str]) -> None:
        for directive in self._program.directives:
            # What a user's rules need is not known.
            is_needed = directive.relation in needed or self._ruleset.sources
            rows = self._load(directive.relation) if is_needed else ()
            write_text(folder / f"{directive.relation}.facts", format_rows(rows, (), file_format(directive)))

    def _includes(self, folder: Path, relations: Sequence[str]) -> Iterator[str]:
        """A user's file is copied as clean UTF-8, and keeps its name in Soufflé's messages."""
        sources = self._ruleset.built_in_sources
        if not self._ruleset.sources:  # checking rules is most of Soufflé's time on a small model
            needed = self._files_for(relations)
            sources = [source for source in sources if source.name in needed]
        write_text(folder / "built_in.dl", "\n".join(source.text for source in sources))
        yield '.include "built_in.dl"'
        for number, source in enumerate(self._ruleset.sources):
            name = f"user{number}_" + re.sub(r"[^\w.-]", "_", Path(source.name).name, flags=re.ASCII)
            write_text(folder / name, f"{source.text}\n")
            yield f'#include "{name}"'

    def _files_for(self, relations: Sequence[str]) -> set[str]:
        """The files that define the relations, and all that those files mention."""
        program = self._program
        files = {
            name: {declaration.at.source.name, *(rule.head.at.source.name for rule in program.rules[name])}
            for name, declaration in program.declarations.items()
        }
        found: set[str] = set()
        while new := {file for name in relations for file in files[name]} - found:
            found |= new
            defined = [name for name in files if files[name] & found]
            relations = [name for stratum in program.strata_for(defined) for name in stratum]
        return found


def _souffle(folder: Path, include_folders: Sequence[Path]) -> None:
    program = shutil.which(os.environ.get("SOUFFLE") or "souffle")
    if program is None:
        raise InputError("--engine", f"there is no 'souffle' program on the PATH, or in $SOUFFLE; {_INSTALL}")
    flags = (
        [f"--include-dir={each}" for each in (INCLUDE_FOLDER, *include_folders)]
        if include_folders
        else ["--no-preprocessor"]
    )
    try:
        command = [os.path.abspath(program), "-F", ".", "-D", ".", *flags, "main.dl"]  # noqa: PTH100 (links stay)
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    except OSError as error:
        raise InputError(program, f"cannot run: {error.strerror}; {_INSTALL}") from None
    if done.returncode:
        said = re.sub(r"\buser\d+_", "", (done.stderr or done.stdout).strip())
        raise InputError(
            "souffle",
            f"it failed with status {done.returncode}:\n{said}",
            [("souffle", f"version 2.5 is known to work; {_INSTALL}")],
        )


def _read_rows(path: Path) -> Iterator[Row]:
    row: list[int | str] = []
    for field in _FIELD.finditer(read_bytes(path).decode("utf-8", "surrogateescape")):
        quoted, bare, end = field.groups()
        if quoted is not None:
            row.append(quoted.replace('\\""', '"'))
        elif bare != "()":
            row.append(int(bare) if re.fullmatch("-?[0-9]+", bare) else bare)
        if end == "\n":
            yield tuple(row)
            row = []
