"""The embedded engine alone, with Soufflé's flags and files."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from tfacts.datalog.engine import Database, Program, Row, load_program, profiled
from tfacts.datalog.engine.fact_files import file_format, format_rows, read_rows
from tfacts.support.files import read_source, write_standard_output, write_text
from tfacts.support.process import run_command


def run(program: Program, facts: Path, output: str) -> None:
    forms = [(directive, file_format(directive)) for directive in program.directives]

    def load(name: str) -> Iterator[Row]:
        for directive, form in forms:
            if (directive.kind, directive.relation) == ("input", name):
                path = facts / directive.parameters.get("filename", f"{name}.facts")
                yield from read_rows(path, program.column_bases(name), form)

    database = Database(program, load)
    wanted = [directive.relation for directive, _ in forms if directive.kind != "input"]
    for stratum in program.strata_for(wanted):  # a bad file is an error even if no rule comes to read it
        if not program.inputs.isdisjoint(stratum):
            _ = database[stratum[0]]
    results = [
        (directive, form, database[directive.relation]) for directive, form in forms if directive.kind != "input"
    ]
    for directive, form, rows in results:
        name = directive.relation
        columns = [column.name for column in program.declarations[name].columns]
        if directive.kind == "printsize":
            write_standard_output(f"{name}\t{len(rows)}\n")
        elif output == "-" or directive.parameters.get("IO") == "stdout":
            rule = "=" * 15
            write_standard_output(f"{'-' * 15}\n{name}\n{form.delimiter.join(columns)}\n{rule}\n")
            write_standard_output(f"{format_rows(rows, columns, form._replace(headers=False))}{rule}\n")
        else:
            path = Path(output, directive.parameters.get("filename", f"{name}.csv"))
            write_text(path, format_rows(rows, columns, form))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m tfacts.datalog", description=__doc__)
    parser.add_argument("program", help="a .dl file")
    parser.add_argument("-F", "--fact-dir", type=Path, default=Path(), help="where the .facts files are")
    parser.add_argument("-D", "--output-dir", default=".", help="where the .csv files go; - for standard output")
    parser.add_argument("-I", "--include-dir", type=Path, action="append", default=[], help="where to find includes")
    parser.add_argument("-w", "--no-warn", action="store_true", help="print no warnings")
    parser.add_argument("--profile", action="store_true", help="show the time and rows of each rule")
    options = parser.parse_args(arguments)
    program = load_program(read_source(options.program), include_folders=options.include_dir)
    if not options.no_warn:
        sys.stderr.writelines(f"{warning}\n" for warning in program.warnings)
    with profiled() if options.profile else nullcontext() as profile:
        run(program, options.fact_dir, options.output_dir)
    if profile:
        sys.stderr.write(profile.table())


if __name__ == "__main__":
    run_command(main)
