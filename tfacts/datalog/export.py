"""Writes a module's facts, and the rules, as files that Soufflé runs."""

from __future__ import annotations

from pathlib import Path

from tfacts.datalog.analysis import Analysis, rule_sources
from tfacts.datalog.engine.fact_files import file_format, format_rows
from tfacts.facts import FORMAT_VERSION
from tfacts.files import make_directory, write_text

RULES_FILE = "rules.dl"


def write_facts(analysis: Analysis, folder: Path) -> None:
    program = analysis.program
    make_directory(folder)
    for directive in program.directives:
        rows = analysis.numbered(directive.relation)
        write_text(folder / f"{directive.relation}.facts", format_rows(rows, (), file_format(directive)))
    header = f"// The rules of tfacts, for facts of format {FORMAT_VERSION}. Run: souffle -F . {RULES_FILE}\n"
    derived = [name for name, each in program.declarations.items() if each.doc and name not in program.inputs]
    outputs = "".join(f".output {name}\n" for name in derived)
    write_text(folder / RULES_FILE, "\n".join([header, *(source.text for source in rule_sources()), outputs]))
