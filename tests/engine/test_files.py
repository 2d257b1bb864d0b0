import pytest

from tfacts.datalog.__main__ import main
from tfacts.datalog.engine.fact_files import FileFormat, format_rows, read_rows

PROGRAM = ".decl age(name: symbol, years: number)\n.input age\n.decl adult(name: symbol)\n.output adult\nadult(n) :- age(n, y), y >= 18.\n"


def run(folder, facts):
    (folder / "p.dl").write_text(PROGRAM)
    if facts is not None:
        (folder / "age.facts").write_bytes(facts)
    return main([str(folder / "p.dl"), "-F", str(folder), "-D", str(folder / "out")])


@pytest.mark.parametrize("facts", [b"oak\t90\nash\t3\n", b"\xef\xbb\xbfoak\t90\r\nash\t3\r\n\r\n", b"ash\t3\noak\t90"])
def test_facts_in_and_rows_out(tmp_path, facts):
    assert run(tmp_path, facts) == 0
    assert (tmp_path / "out" / "adult.csv").read_text() == "oak\n"


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        (None, "age.facts: error: cannot read"),
        (b"oak\t90\nash\n", "age.facts:2:1: error: expected 2 field(s), found 1"),
        (b"oak\told\n", "age.facts:1:1: error: field 2 is not a 32-bit number"),
    ],
)
def test_bad_facts(tmp_path, capsys, facts, message):
    assert run(tmp_path, facts) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_quoted_fields_hold_any_text(tmp_path):
    texts = ["", "a\tb", "a\nb", "a\r\nb", "a\r", '"', '"a" b', "a\\", "\n\n", "\udcff"]
    rows, form = {(a, b) for a in texts for b in texts}, FileFormat(quoted=True)
    (tmp_path / "r.facts").write_bytes(format_rows(rows, (), form).encode("utf-8", "surrogateescape"))
    assert set(read_rows(tmp_path / "r.facts", ["symbol", "symbol"], form)) == rows
