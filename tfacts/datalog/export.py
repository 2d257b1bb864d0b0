"""Writes a module's facts, and the rules, as files that Soufflé runs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.engine.fact_files import file_format, format_rows
from tfacts.datalog.outline import HEADER
from tfacts.datalog.ruleset import built_in_program
from tfacts.facts import FORMAT_VERSION
from tfacts.support.files import atomic_write, encode, trying_to
from tfacts.support.input_protection import protect_inputs

RULES_FILE = "rules.dl"


def write_facts(analysis: Analysis, folder: Path) -> None:
    """The files are moved in once all are written, so that a failure leaves no mix of two exports."""
    names = [RULES_FILE, HEADER, *(f"{directive.relation}.facts" for directive in built_in_program().directives)]
    inputs = [*analysis.module.read_from, *analysis.ruleset.files]
    protect_inputs(inputs, *(folder / name for name in names), may_add=True)
    with trying_to("write", folder), ExitStack() as pending:
        for name, text in _files(analysis):
            pending.enter_context(atomic_write(folder / name)).write_bytes(encode(text))


def _files(analysis: Analysis) -> Iterator[tuple[str, str]]:
    """The name and text of each file of an export."""
    program, ruleset = built_in_program(), analysis.ruleset
    for directive in program.directives:
        rows = analysis.numbered(directive.relation)
        yield f"{directive.relation}.facts", format_rows(rows, (), file_format(directive))
    rules = "\n".join(source.text for source in ruleset.built_in_sources)
    public = [name for name, each in program.declarations.items() if each.doc and name not in program.inputs]
    left_out = {*ruleset.hidden, *ruleset.outline.outputs}
    outputs = "".join(f".output {name}\n" for name in public if name not in left_out)
    about = f"// The rules of tfacts, for facts of format {FORMAT_VERSION}."
    yield RULES_FILE, f"{about} Run: souffle -F . {RULES_FILE}\n{rules}\n{ruleset.outline.inlined()}\n{outputs}"
    yield HEADER, f"{about} Include this in rules of your own.\n#pragma once\n{rules}"
