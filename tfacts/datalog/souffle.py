"""Runs the rules on the `souffle` program."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from subprocess import PIPE

from tfacts.datalog.engine import Row
from tfacts.datalog.engine.fact_files import file_format, format_rows
from tfacts.datalog.excerpts import excerpts, needed_for, neighbours
from tfacts.datalog.ruleset import INCLUDE_FOLDER, Ruleset, private_relations, renamed
from tfacts.datalog.souffle_arithmetic import check_arithmetic
from tfacts.datalog.souffle_limits import communicate_within_limits
from tfacts.support.diagnostics import InputError, Source
from tfacts.support.files import read_bytes, trying_to, write_text

_INSTALL = "see https://souffle-lang.github.io/install, or leave the engine at its default, 'embedded'"
# With rfc4180, Soufflé quotes every symbol, and writes a quote inside as \"".
_FIELD = re.compile(r'(?:"((?:[^"\\]++|\\""(?=.)|\\)*+)"|([^\t\n]*))([\t\n])', re.DOTALL)


class SouffleDatabase:
    """Soufflé is slow to start, so each run also derives what is likely to be asked for next."""

    def __init__(self, ruleset: Ruleset, load: Callable[[str], Iterable[Row]]) -> None:
        self._ruleset = ruleset
        self._program = ruleset.program
        self._load = load
        self._rows: dict[str, Collection[Row]] = {}
        self._output: dict[str, bytes] = {}
        self._is_checked = False
        # A macro can hide a use of a private relation from `Ruleset`. Under another name, it is out of reach.
        private = private_relations() - self._program.inputs - {*ruleset.hidden} if ruleset.sources else ()
        self._aliases = {name: f"tfacts_{name}" for name in private}

    def __getitem__(self, name: str) -> Collection[Row]:
        if name not in self._rows:
            if name in self._program.inputs and not self._program.rules[name] and not self._ruleset.sources:
                self._rows[name] = set(self._load(name))
            else:
                if not self._is_checked:
                    check_arithmetic(self._ruleset, self._load, self._derived, _word_size)
                    self._is_checked = True
                self._rows[name] = self._derived(name)
        return self._rows[name]

    def _derived(self, name: str) -> set[Row]:
        if name not in self._output:
            self._run([name, *self._own_relations()])
        return set(_read_rows(self._output[name]))

    def _own_relations(self) -> list[str]:
        """The user's relations that `check_arithmetic` may ask for."""
        program = self._ruleset.embedded_program if self._ruleset.outline.first_arithmetic else None
        return sorted(program.own_relations) if program else []

    def _run(self, asked: Sequence[str]) -> None:
        program = self._program
        likely = (each for name in asked if name in program.declarations for each in neighbours(program, name))
        derived = needed_for(program, [*filter(program.declarations.__contains__, asked), *likely])
        needed = {*derived, *needed_for(program, filter(self._ruleset.outline.may_name, program.declarations))}
        wanted = dict.fromkeys([*asked, *derived])
        with tempfile.TemporaryDirectory(prefix="tfacts-") as temporary:
            folder = Path(temporary)
            sizes = []
            for directive in program.directives:
                rows = list(self._load(directive.relation)) if directive.relation in needed else []
                write_text(folder / f"{directive.relation}.facts", format_rows(rows, (), file_format(directive)))
                sizes.append(len(rows))
            form = 'rfc4180=true, delimiter="\\t"'
            outputs = (f'.output {self._aliases.get(name, name)}(filename="{name}.rows", {form})' for name in wanted)
            write_text(folder / "main.dl", "\n".join([*self._includes(folder, needed), *outputs, ""]))
            sources = self._ruleset.sources
            flags = _include_flags(folder, sources) if sources else ["--no-preprocessor"]
            _souffle(folder, ["-F", ".", "-D", ".", *flags, "main.dl"], sizes if sources else ())
            self._output |= {name: read_bytes(folder / f"{name}.rows") for name in wanted}

    def _includes(self, folder: Path, kept: Collection[str]) -> Iterator[str]:
        """A user's file is copied as clean UTF-8, and keeps its name in Soufflé's messages."""
        built_in = excerpts(self._ruleset.built_in_sources, self._program, kept)
        write_text(folder / "built_in.dl", "\n".join(renamed(source, self._aliases).text for source in built_in))
        yield '.include "built_in.dl"'
        for number, (name, text) in enumerate(self._ruleset.outline.copies()):
            write_text(folder / name, text)
            if number < len(self._ruleset.sources):
                yield f'#include "{name}"'


def _include_flags(folder: Path, sources: Sequence[Source]) -> Iterator[str]:
    """Soufflé pastes these folders into a shell command, so it gets links with plain names in their place."""
    for number, real in enumerate([INCLUDE_FOLDER, *(Path(source.name).resolve().parent for source in sources)]):
        link = folder / f"include{number}"
        with trying_to("make the link", link):
            link.symlink_to(real, target_is_directory=True)
        yield f"--include-dir={link.name}"


def _word_size() -> int:
    """The bits of Soufflé's numbers. If `--version` does not say, assume its default of 32."""
    told = re.search(r"Word size: (\d+)", _souffle(None, ["--version"]))
    return int(told[1]) if told else 32


def _souffle(folder: Path | None, arguments: Iterable[str], input_sizes: Sequence[int] = ()) -> str:
    """Run the program in `folder`, and return what it printed. With `input_sizes`, its time and memory are bounded."""
    program = shutil.which(os.environ.get("SOUFFLE") or "souffle")
    if program is None:
        cause = "a flag or setting asks for this engine, but there is no 'souffle' program on the PATH or in $SOUFFLE"
        raise InputError("souffle", f"{cause}; {_INSTALL}")
    command = [os.path.abspath(program), *arguments]  # noqa: PTH100 (links stay)
    try:
        process = subprocess.Popen(command, cwd=folder, stdout=PIPE, stderr=PIPE, text=True, errors="replace")
    except OSError as error:
        raise InputError(program, f"cannot run: {error.strerror}; {_INSTALL}") from None
    with process:
        try:
            printed, errors = communicate_within_limits(process, input_sizes) if input_sizes else process.communicate()
        finally:
            process.kill()
    if process.returncode:
        said = re.sub(r"\buser\d+_", "", (errors or printed).strip())
        raise InputError(
            "souffle",
            f"it failed with status {process.returncode}:\n{said}",
            [("souffle", f"version 2.5 is known to work; {_INSTALL}")],
        )
    return printed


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
