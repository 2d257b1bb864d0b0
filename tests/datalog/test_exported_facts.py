import pytest
from support import model, variable

import tfacts
from tfacts import facts
from tfacts.datalog.__main__ import main
from tfacts.datalog.engine import Database, load_program
from tfacts.datalog.engine.fact_files import file_format, read_rows
from tfacts.ir.text import parse_module
from tfacts.support.diagnostics import Source
from tfacts.support.files import read_source


def test_exported_rules_give_the_same_rows_from_the_files(cli, tmp_path):
    assert cli("facts", "examples/ranker.mlir", "-o", tmp_path).returncode == 0
    main([str(tmp_path / "rules.dl"), "-F", str(tmp_path), "-D", str(tmp_path / "out")])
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


@pytest.mark.parametrize("relation", ["attribute", "string_attribute", "string_element", "argument_attribute"])
def test_attributes_asked_for_by_name_are_those_of_the_whole_relation(relation):
    text = """
        tfg.func @f(%x: tensor<f32> {tfg.name = "x", "tf.é b" = 1 : i64}) -> (tensor<f32>) {
          %a, %a_done = Neg(%x) device("/cpu:0") name("a") {T = f32, _class = ["p", "q"]} : (tensor<f32>) -> (tensor<f32>)
          %b, %b_done = Neg(%a) device("/cpu:0") name("b") {T = f32, device = "own", _tags = ["r"]} : (tensor<f32>) -> (tensor<f32>)
          return(%b) : tensor<f32>
        }"""
    numbering = facts.Numbering(parse_module(Source("m.mlir", text)))
    whole, select = list(facts.export(relation, numbering, {})), facts.selectors(numbering)[relation, 1]
    names = {row[1] for row in whole}
    assert len(names) > 1
    for name in {*names, "absent"}:
        assert sorted(select(name)) == sorted(row for row in whole if row[1] == name)
