from support import model, variable

import tfacts
from tfacts.datalog.__main__ import main
from tfacts.datalog.engine import Database, load_program
from tfacts.datalog.engine.fact_files import file_format, read_rows
from tfacts.files import read_source


def test_exported_rules_give_the_same_rows_from_the_files(cli, tmp_path):
    assert cli("facts", "examples/ranker.mlir", "-o", tmp_path).returncode == 0
    assert main([str(tmp_path / "rules.dl"), "-F", str(tmp_path), "-D", str(tmp_path / "out")]) == 0
    example = tfacts.load("examples/ranker.mlir")
    assert (tmp_path / "out" / "read_only.csv").read_text() == "bias\nweights\n"
    for path in (tmp_path / "out").iterdir():
        rows = ["\t".join(str(getattr(cell, "id", cell)) for cell in row) for row in example.query(path.stem).rows]
        assert path.read_text().splitlines() == rows


def test_tabs_newlines_and_quotes_in_names_survive(tmp_path):
    escaped = r"\22a\09b\0D\0Ac\22\\"
    model(f"func.func @f() {{ {variable('%h', escaped)}\n return }}").write_facts(tmp_path)
    program = load_program(read_source(tmp_path / "rules.dl"))
    forms = {each.relation: file_format(each) for each in program.directives if each.kind == "input"}
    database = Database(
        program, lambda name: read_rows(tmp_path / f"{name}.facts", program.column_bases(name), forms[name])
    )
    assert list(database["read_only"]) == [('"a\tb\r\nc"\\',)]
