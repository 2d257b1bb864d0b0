"""Writes a module's facts, and the rules, as files that Soufflé runs."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.engine.fact_files import file_format, format_rows
from tfacts.datalog.outline import HEADER, inlined
from tfacts.datalog.ruleset import built_in_program
from tfacts.facts import FORMAT_VERSION
from tfacts.support.files import cannot, make_directory, write_text
from tfacts.support.sparing import spare

RULES_FILE = "rules.dl"


def write_facts(analysis: Analysis, folder: Path) -> None:
    """The files are moved in once all are written, so that a failure leaves no mix of two exports."""
    names = [RULES_FILE, HEADER, *(f"{directive.relation}.facts" for directive in built_in_program().directives)]
    spare([*analysis.module.read_from, *analysis.ruleset.files], *(folder / name for name in names), may_add=True)
    make_directory(folder)
    try:
        with TemporaryDirectory(prefix=".", suffix=".partial", dir=folder) as partial:
            _write_files(analysis, Path(partial))
            for path in sorted(Path(partial).iterdir()):
                path.replace(folder / path.name)
    except OSError as error:
        raise cannot(folder, "write", error) from None


def _write_files(analysis: Analysis, folder: Path) -> None:
    program, ruleset = built_in_program(), analysis.ruleset
    for directive in program.directives:
        rows = analysis.numbered(directive.relation)
        write_text(folder / f"{directive.relation}.facts", format_rows(rows, (), file_format(directive)))
    rules = "\n".join(source.text for source in ruleset.built_in_sources)
    public = [name for name, each in program.declarations.items() if each.doc and name not in program.inputs]
    left_out = {*ruleset.hidden, *ruleset.outline.outputs}
    outputs = "".join(f".output {name}\n" for name in public if name not in left_out)
    about = f"// The rules of tfacts, for facts of format {FORMAT_VERSION}."
    write_text(
        folder / RULES_FILE, f"{about} Run: souffle -F . {RULES_FILE}\n{rules}\n{inlined(ruleset.sources)}\n{outputs}"
    )
    write_text(folder / HEADER, f"{about} Include this in rules of your own.\n#pragma once\n{rules}")
