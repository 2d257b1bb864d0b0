"""Load a model, query it, rewrite it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.export import write_facts
from tfacts.diagnostics import (
    Diagnostic,
    InputError,
    Place,
    RewriteRefused,
    Source,
    TfactsError,
    read_source,
    suggestion,
)
from tfacts.ir.core import Module
from tfacts.ir.text import is_blank, parse_module, print_module, split_source
from tfacts.ir.verifier import verify
from tfacts.memory import collector_paused
from tfacts.reports.tables import Entity, Table, tabulate
from tfacts.rewriter import parse_passes, run_passes

__all__ = ["Entity", "InputError", "Model", "RewriteRefused", "Table", "TfactsError", "load", "parse", "read_parts"]


class Model:
    """A verified module. It never changes: `rewrite` gives a new one. Make one with `load` or `parse`."""

    def __init__(self, module: Module, diagnostics: Sequence[Diagnostic] = ()) -> None:
        self._module = module
        self.diagnostics = tuple(diagnostics)  # of the rewrite that gave this model

    @collector_paused()
    def query(self, relation: str, *, passes: Sequence[str] = ()) -> Table:
        """The rows of a relation. `passes` only supply their options to the rules; they are not run."""
        analysis = self._analysis(passes)
        if relation not in analysis.program.declarations:
            public = [name for name, declaration in analysis.program.declarations.items() if declaration.doc]
            hint = suggestion(relation, public) or f"; the relations are {', '.join(sorted(public))}"
            raise InputError("query", f"unknown relation '{relation}'{hint}")
        return tabulate(analysis, relation)

    @collector_paused()
    def rewrite(self, *passes: str) -> Model:
        """Apply passes in order. Each is written `NAME` or `NAME{option=value ...}`."""
        chosen = parse_passes(passes)
        if not chosen:
            return self
        module = self._module.clone()
        return Model(module, run_passes(module, chosen))

    @collector_paused()
    def write_facts(self, folder: str | Path, *, passes: Sequence[str] = ()) -> None:
        """Write a `.facts` file for each relation of the schema, and `rules.dl`, for Soufflé."""
        write_facts(self._analysis(passes), Path(folder))

    @collector_paused()
    def to_mlir(self, *, generic: bool = False, locations: bool = False) -> str:
        """The text that TensorFlow would print: if asked, with every op in generic form, or with its `loc(...)`."""
        return print_module(self._module, generic, locations)

    def _analysis(self, passes: Sequence[str]) -> Analysis:
        chosen = parse_passes([passes] if isinstance(passes, str) else passes)
        return Analysis(self._module, {name: value for each in chosen for name, value in each.options().items()})


def load(path: str | Path) -> Model:
    """Read and verify an MLIR file, or standard input for `-`."""
    return _read(_checked(read_source(path)))


def parse(text: str, name: str = "<text>") -> Model:
    """Read and verify MLIR text. `name` stands for the file in locations."""
    return _read(_checked(Source(name, text)))


def read_parts(source: Source, split: bool) -> list[Callable[[], Model]]:
    """A reader for the whole text, or for each part that `// -----` lines divide. A part may be empty."""
    stretches = split_source(_checked(source)) if split else [range(len(_checked(source).text))]
    return [partial(_read, source, stretch) for stretch in stretches]


@collector_paused()
def _read(source: Source, stretch: range | None = None) -> Model:
    module = parse_module(source, stretch)
    verify(module)
    return Model(module)


def _checked(source: Source) -> Source:
    if source.text.startswith("ML\udcefR"):
        raise InputError(source.name, "this is MLIR bytecode; only MLIR text can be read")
    if "\0" in source.text[:4096]:
        raise InputError(source.name, "this is a binary file; only MLIR text can be read")
    if is_blank(source):
        raise InputError(Place(source, 0), "the input is empty: it holds no operation")
    return source
