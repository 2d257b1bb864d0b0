import json
import pickle
import shutil

import pytest

import tfacts

RANKER = "examples/ranker.mlir"
OWN = '#include "tfacts.dl"\n.decl mine(name: symbol)\nmine(name) :- read_only(name).\n.output mine\n'


def test_an_invalid_part_does_not_hide_the_others(tmp_path):
    (tmp_path / "parts.mlir").write_text("nonsense\n// -----\nfunc.func private @f()\n")
    source = tfacts.InputFile(tmp_path / "parts.mlir")
    first, second = source.parts()
    with pytest.raises(tfacts.InputError, match=r"parts.mlir:1:"):
        first()
    assert "@f" in second().to_mlir() and source.text.startswith("nonsense")


def test_an_output_file_never_replaces_an_input_a_rule_file_or_a_model(tmp_path):
    model, own = shutil.copy(RANKER, tmp_path), tmp_path / "own.dl"
    own.write_text(OWN)
    for path in model, own:
        with pytest.raises(tfacts.InputError, match="would change the input"):
            tfacts.OutputFile(path, inputs=model, rules=tfacts.load_rules(own))
    with pytest.raises(tfacts.InputError, match="where a TensorFlow model belongs"):
        tfacts.OutputFile(tmp_path / "graph.pb").write("text")
    tfacts.OutputFile(tmp_path / "new" / "bytes").write(b"\xff\r\n")
    assert (tmp_path / "new" / "bytes").read_bytes() == b"\xff\r\n"


def test_rules_are_read_once_and_can_be_pickled(tmp_path):
    (tmp_path / "own.dl").write_text(OWN)
    rules = tfacts.load_rules([tmp_path / "own.dl"])
    (tmp_path / "own.dl").unlink()
    assert (rules.outputs, rules.relations().rows[0]) == (["mine"], ("mine", "name: symbol", ""))
    assert rules.checks()["uninitialized-table"].severities[0] == "error"
    for each in rules, pickle.loads(pickle.dumps(rules)):
        assert ("bias",) in tfacts.load(RANKER, rules=each).query("mine").rows


def test_tables_are_rendered_alone_or_by_name():
    table = tfacts.load(RANKER).query("read_only")
    assert tfacts.render_table("table", {"a": table}) == "a:\n" + tfacts.render_table("table", table)
    assert json.loads(tfacts.render_table("json", {"a": table}))["a"] == json.loads(tfacts.render_table("json", table))
    assert tfacts.render_table("csv", {"a": table}) == tfacts.render_table("csv", table)
    for form, message in ("csv", "holds one table"), ("xml", "unknown format"):
        with pytest.raises(tfacts.InputError, match=message):
            tfacts.render_table(form, {"a": table, "b": table})


def test_a_profile_names_the_rules():
    with tfacts.profiled() as profile:
        tfacts.load(RANKER).query("read_only")
    assert " read_only\n" in profile.table()
