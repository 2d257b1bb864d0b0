import json
import tomllib
from string import Formatter

import pytest
from support import ALIASES, HOIST

from tfacts.datalog.ruleset import RULES_FOLDER, Ruleset
from tfacts.queries.explanations.templates import TEMPLATES, Template
from tfacts.rewriter import known_passes

RANKER = "examples/ranker.mlir"


@pytest.mark.parametrize(("resource", "status"), [("bias", 0), ("requests", 0), ("unknown", 2)])
def test_the_status_says_only_whether_the_fact_was_understood(cli, resource, status):
    assert cli("why", RANKER, f'read_only("{resource}")').returncode == status


def test_formats(cli, tmp_path):
    ask = ("why", RANKER, 'read_only("requests")', "--format")
    assert cli(*ask, "json", "-o", tmp_path / "why.json").stdout == ""
    answer = json.loads((tmp_path / "why.json").read_text())
    (blocker,) = (step for step in answer["steps"] if step["kind"] == "blocks")
    assert (answer["holds"], blocker["cells"]["op"]["location"]) == (False, f"{RANKER}:38:5")
    assert blocker["rule"].startswith("read_only.dl:")
    assert answer["cause"] == "'serving_default' writes 'requests' at AssignAddVariableOp"
    assert cli(*ask, "dot").stdout.count(" -> ") == len(answer["steps"]) - 1
    assert cli(*ask, "mermaid").stdout.count(" --> ") == len(answer["steps"]) - 1


def test_a_rule_takes_a_target(cli):
    ask = ("why", RANKER, "unbatchable-signature", "--target")
    answer = json.loads(cli(*ask, "batching", "--format", "json").stdout)
    assert (answer["fact"], answer["holds"], bool(answer["answers"][0]["fix"])) == ("unbatchable-signature", True, True)
    assert "checked only for batching" in cli(*ask, "xla").stderr


def test_rewrite_lists_decisions_and_no_module(cli):
    listed = cli("rewrite", RANKER, "--pass", HOIST, "--explain").stdout
    hoisted, stays = listed.split("hoistable(op)")[1].split("stays(op, reason)")
    assert "ranker.mlir:27:15: tf.Transpose" in hoisted
    assert 'ranker.mlir:28:16: tf.MatMul, "it uses an argument"' in stays
    assert "func.func" not in listed
    diff = cli("rewrite", RANKER, "--pass", HOIST, "--diff").stdout
    assert cli("rewrite", RANKER, "--pass", HOIST, "--explain", "--diff").stdout == listed + diff
    assert "hoistable" not in cli("rewrite", RANKER, "--pass", "tfrt-lower-tf-savedmodel", "--explain").stdout
    assert cli("rewrite", RANKER, "--explain").returncode == 2


def test_each_pass_decides_on_what_the_one_before_left(cli):
    text = "func.func @f() {\nfunc.call @g() : () -> ()\nreturn\n}\nfunc.func private @g() {\nreturn\n}"
    listed = cli("rewrite", "-", "--pass", "symbol-dce,inline,symbol-dce", "--explain", stdin=text).stdout
    assert listed.startswith("symbol-dce: nothing to decide\n")
    assert listed.endswith("dead_symbol(op): 1\n    <stdin>:5:1: @g\n")


def test_a_refusal_is_listed_and_still_fails(cli):
    text = """func.func @main(%n: !i) {
      %s = "tf.StackV2"(%n) {elem_type = f32, stack_name = "s"} : (!i) -> tensor<!tf_type.resource>
      return
    }"""
    done = cli("rewrite", "-", "--pass", "tf-stack-ops-decomposition", "--explain", stdin=ALIASES + text)
    assert (done.returncode, "stack_refusal(" in done.stdout, "error:" in done.stderr) == (1, True, True)


def test_the_tables_agree_with_the_rules_and_passes():
    declarations = Ruleset().declarations
    templates = {name: each for name, each in TEMPLATES.items() if each != Template()}
    named = set(templates)
    for each in known_passes().values():
        named.update(each.decisions)
        assert each.refusals is None or len(declarations[each.refusals].columns) == 6
    for relation, each in templates.items():
        named.update(filter(None, [each.instead]), *each.evidence)
        fields = [name for phrase in (*each.holds, *each.absent) for _, name, _, _ in Formatter().parse(phrase) if name]
        for path in filter(None, (each.callee, *(part for name in fields for part in name.split("=$")))):
            *_, last, column = relation, *path.partition("=")[0].split(".")
            assert column in [name for name, _ in declarations[last].columns], (relation, path)
            named.update(path.partition("=")[0].split(".")[:-1])
    assert {"read_only", "hoistable"} <= named <= set(declarations)


def test_no_relation_has_two_entries():
    names = [name for path in RULES_FOLDER.rglob("why.toml") for name in tomllib.loads(path.read_text("utf-8"))]
    assert len(names) == len(set(names))
