from tfacts.datalog.__main__ import main
from tfacts.datalog.engine import Database, load_program, profiled
from tfacts.support.diagnostics import Source

PROGRAM = ".decl start, n(x: number)\n.input start .output n\nn(x) :- start(x).\nn(x + 1) :- n(x), x < 2000.\n"


def rows_by_step(table):
    return {" ".join(words[2:]): words[1] for words in map(str.split, table.splitlines()[1:])}


def test_a_profile_sums_over_the_databases_of_its_block():
    def evaluate():
        Database(load_program(Source("p.dl", PROGRAM)), lambda name: [(0,), (1,)])["n"]

    with profiled() as profile:
        evaluate()
        evaluate()
    evaluate()
    expected = {"p.dl:1 input start": "4", "p.dl:3 n": "4", "p.dl:4 n": "3,998", "total": "4,006"}
    assert rows_by_step(profile.table()) == expected


def test_the_flag_prints_to_standard_error(tmp_path, capsys):
    (tmp_path / "p.dl").write_text(PROGRAM)
    (tmp_path / "start.facts").write_text("1998\n")
    main([str(tmp_path / "p.dl"), "-F", str(tmp_path), "-D", str(tmp_path), "--profile"])
    assert rows_by_step(capsys.readouterr().err)["p.dl:4 n"] == "2"
