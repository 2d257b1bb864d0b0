import json
import pickle
from pathlib import Path

import pytest
from support import HOIST

import tfacts

EXAMPLE = "examples/ranker.mlir"


def test_rewrite_to_standard_output_a_file_or_a_diff(cli, tmp_path):
    expected = tfacts.load(EXAMPLE).rewrite(HOIST).to_mlir()
    assert cli("rewrite", "-", "--pass", HOIST, stdin=Path(EXAMPLE).read_text()).stdout == expected
    assert cli("rewrite", EXAMPLE, "--pass", HOIST, "-o", tmp_path / "out.mlir").stdout == ""
    assert (tmp_path / "out.mlir").read_text() == expected
    assert "\n+  func.func @_tfrt_resource_init() {\n" in cli("rewrite", EXAMPLE, "--pass", HOIST, "--diff").stdout


def test_split_input_file(cli):
    part = "func.func private @f()\n"
    printed = tfacts.parse(part).to_mlir()
    assert (
        cli("rewrite", "-", "--split-input-file", stdin=f"{part}// -----\n{part}").stdout
        == f"{printed}\n// -----\n{printed}"
    )
    assert cli("rewrite", "-", "--split-input-file", stdin=f"{part}// -----\n?").stderr.startswith("<stdin>:3:1: error")


def test_query_shows_names_and_places(cli):
    assert cli("query", EXAMPLE, "read_only").stdout.split() == ["resource", "--------", "bias", "weights"]
    (row,) = json.loads(cli("query", EXAMPLE, "not_read_only", "--format", "json").stdout)
    assert (row["resource"], row["op"]["name"]) == ("requests", "tf.AssignAddVariableOp")
    line = int(row["op"]["location"].split(":")[1])
    assert "tf.AssignAddVariableOp" in Path(EXAMPLE).read_text().splitlines()[line - 1]


def test_a_name_cannot_break_a_table(cli):
    text = 'func.func @f() { %h = "tf.VarHandleOp"() {shared_name = "a\\0Ab\\1B"} : () -> tensor<!tf_type.resource>\n return }'
    assert cli("query", "-", "read_only", stdin=text).stdout.splitlines()[2:] == ["a\\nb\\x1b"]


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["rewrite", "missing.mlir"], "", "missing.mlir: error: cannot read: no such file"),
        (["rewrite", "-"], "", "<stdin>:1:1: error: the input is empty"),
        (["rewrite", "-"], "\0\1", "<stdin>: error: this file is truncated or corrupt"),
        (["query", "-", "op"], "func.func @f( {", "<stdin>:1:15: error: expected a type"),
        (["query", EXAMPLE, "readonly"], "", "did you mean 'read_only'?"),
        (["rewrite", EXAMPLE, "--pass", "tfrt-lower-savedmodel"], "", "did you mean 'tfrt-lower-tf-savedmodel'?"),
        (
            ["rewrite", EXAMPLE, "--pass", "tfrt-lower-tf-savedmodel{interprocedural=maybe}"],
            "",
            "must be true or false",
        ),
        (["rewrite", EXAMPLE, "-o", "tests"], "", "tests: error: cannot write"),
        (["facts", EXAMPLE, "-o", EXAMPLE], "", "cannot make the folder"),
    ],
)
def test_what_is_not_understood_exits_2(cli, arguments, stdin, message):
    done = cli(*arguments, stdin=stdin)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_refusal_exits_1_and_leaves_the_output_file(cli, tmp_path):
    (tmp_path / "out.mlir").write_text("old")
    assert cli("rewrite", EXAMPLE, "--pass", HOIST, "--pass", HOIST, "-o", tmp_path / "out.mlir").returncode == 1
    assert (tmp_path / "out.mlir").read_text() == "old"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_model(tmp_path, encoding):
    (tmp_path / "saved.mlir").write_text(Path(EXAMPLE).read_text(), encoding=encoding, newline="\r\n")
    assert tfacts.load(tmp_path / "saved.mlir").to_mlir() == tfacts.load(EXAMPLE).to_mlir()


def test_an_error_survives_a_process_pool():
    error = tfacts.InputError("m.mlir:1:1", "wrong", [("m.mlir:2:1", "because")])
    assert str(pickle.loads(pickle.dumps(error))) == "m.mlir:1:1: error: wrong\nm.mlir:2:1: note: because"
