import csv
import io
import json
import subprocess
import sys

import pandas
import pytest

import tfacts

EXAMPLE = "examples/ranker.mlir"
RULES = """#include "tfacts.dl"
/// State that changes.
.decl changing(state: Resource)
changing(state) :- not_read_only(state, _, _).
.output changing
// .output read_only
"""


def test_a_goal_that_fails_is_no_error(cli):
    done = cli("query", EXAMPLE, 'read_only("requests")')
    assert (done.returncode, done.stdout) == (0, "false\n")
    assert json.loads(cli("query", EXAMPLE, 'read_only("bias")', "--format", "json").stdout) is True
    assert cli("query", EXAMPLE, 'read_only("bias")', "--format", "csv").stdout == "holds\nTrue\n"


def test_list_shows_public_relations_and_the_users(cli, tmp_path):
    (tmp_path / "my.dl").write_text(RULES)
    text = cli("query", "--list", "--rules", tmp_path / "my.dl").stdout
    assert text.startswith("changing(state: Resource)\n    State that changes.\n")
    assert "\nwrites(op: Op, resource: Resource)\n    " in text
    assert "runs_at_load" not in text
    listed = {row["relation"]: row for row in json.loads(cli("query", "--list", "--format", "json").stdout)}
    assert listed["read_only"]["columns"] == "resource: Resource"
    assert all(row["meaning"] for row in listed.values())


def test_rules_without_a_goal_show_their_outputs(cli, tmp_path):
    rules = tmp_path / "my.dl"
    rules.write_text(RULES)
    command = ("query", EXAMPLE, "--rules", rules)
    assert cli(*command, "--format", "csv").stdout == "state\nrequests\n"
    rules.write_text(f"{RULES}.output read_only")
    assert (
        cli(*command).stdout
        == "changing:\nstate\n--------\nrequests\n\nread_only:\nresource\n--------\nbias\nweights\n"
    )
    assert json.loads(cli(*command, "--format", "json").stdout) == {
        "changing": [{"state": "requests"}],
        "read_only": [{"resource": "bias"}, {"resource": "weights"}],
    }
    assert "name one of changing, read_only" in cli(*command, "--format", "csv").stderr


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers(cli, tmp_path):
    formulas, plain = ["=1+1", "+A1", "-1+A1", "@SUM(A1)", " =A1", "\tx", "\rx"], ["-1.5", 'a,"=b\n=c']
    goal = f"n = -3, ({'; '.join(f'text = {json.dumps(text)}' for text in formulas + plain)})"
    cli("query", EXAMPLE, goal, "--format", "csv", "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["n", "text"]
    assert sorted(rows) == sorted(["-3", text] for text in [*(f"'{each}" for each in formulas), *plain])


def test_parquet_without_pyarrow_names_the_extra(cli, tmp_path, monkeypatch):
    (tmp_path / "pyarrow.py").write_text("raise ModuleNotFoundError('it is missing')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    done = cli("query", "examples/ranker.mlir", "read_only", "--format", "parquet", "-o", tmp_path / "out.parquet")
    assert (done.returncode, (tmp_path / "out.parquet").exists()) == (2, False)
    assert "pip install 'tfacts[parquet]'" in done.stderr


def test_parquet_and_frames_survive_bytes_that_are_not_utf8(cli, tmp_path):
    path, out = tmp_path / "m.mlir", tmp_path / "out.parquet"
    path.write_text(
        'func.func @f() { %h = "tf.VarHandleOp"() {shared_name = "a\\FF\\C3\\A9"} : () -> tensor<!tf_type.resource>\n return }'
    )
    goal = 'string_attribute(op, "shared_name", name)'
    piped = subprocess.run(
        [sys.executable, "-m", "tfacts", "query", path, goal, "--format", "parquet"], capture_output=True, check=True
    ).stdout
    cli("query", path, goal, "--format", "parquet", "-o", out)
    assert out.read_bytes() == piped
    frame = tfacts.load(path).query(goal).to_pandas()
    assert frame["name"].tolist() == ["a\\xffé"]
    assert pandas.read_parquet(io.BytesIO(piped)).to_dict() == frame.to_dict()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name an INPUT"),
        ([EXAMPLE], "the prompt needs a terminal"),
        ([EXAMPLE, "read_only", "--list"], "takes no goal"),
        ([EXAMPLE, "read_only(r"], "<goal>:1:12: error"),
    ],
)
def test_what_is_not_understood_exits_2(cli, arguments, message):
    done = cli("query", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
