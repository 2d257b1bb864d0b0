import re
import runpy
import shutil
import sys
from pathlib import Path

import pytest

import tfacts
from tfacts import facts

EXAMPLE = "examples/ranker.mlir"


@pytest.fixture
def model():
    return tfacts.load(EXAMPLE)


def named(table):
    return [tuple(getattr(cell, "name", cell) for cell in row) for row in table.rows]


def with_rules(folder, text, engine="embedded"):
    (folder / "my.dl").write_text(text)
    return tfacts.load(EXAMPLE, rules=[folder / "my.dl"], engine=engine)


def test_a_goal_joins_and_shows_ops_by_name(model):
    table = model.query('writes(op, "requests"), op_kind(op, kind)')
    assert (table.columns, table.types) == (("op", "kind"), (tfacts.Entity, str))
    assert [(op.location, kind) for op, kind in table.rows] == [
        (f"{EXAMPLE}:17:5", "tf.AssignVariableOp"),
        (f"{EXAMPLE}:38:5", "tf.AssignAddVariableOp"),
    ]


@pytest.mark.parametrize(
    ("goal", "columns", "rows"),
    [
        (" read_only. ", "resource", [("bias",), ("weights",)]),
        ("function(f, _, _), n = count : { in_function(op, f) }", "f n", [("@restore", 9), ("@score", 14)]),
        ("reads(_op, state), !read_only(state) // why not", "state", [("requests",)]),
        ('read_only(r); writes(op, r), op_kind(op, "tf.AssignAddVariableOp")', "r", [("bias",), ("requests",), ("weights",)]),
        ('same = f, function(f, "score", _), n = 0 * f - 1', "same f n", [("@score", "@score", -1)]),
        ('function(_f, "score", _), block(b, _f, _), argument(b, _, v)', "b v", [("@score", "argument 0 of @score")]),
        ('read_only("bias").', "", [()]),
        ('read_only("requests")', "", []),
    ],
)  # fmt: skip
def test_columns_and_rows(model, goal, columns, rows):
    table = model.query(goal)
    assert (list(table.columns), named(table)) == (columns.split(), rows)


@pytest.mark.parametrize(
    ("goal", "column", "message"),
    [
        ("", 1, "the goal is empty"),
        ("reads(o, r), writs(o, r)", 14, "did you mean 'writes'?"),
        ("n = count : { hoistabel(_) }", 15, "did you mean 'hoistable'?"),
        ("writes(op)", 1, "writes(op: Op, resource: Resource) has 2 column(s), not 1"),
        ("writes(op, ", 12, "found the end of the goal"),
        ("reads(o, r). writes(o, r)", 12, "one rule"),
        ("!read_only(r)", 12, "ungrounded variable 'r'"),
        ("writes(op, 3)", 12, "holds Resource, not number"),
        ("hoistable(x); result(_, _, x)", 11, "'x' cannot be both Op and Value"),
        ('read_only(r), match("(", r)', 21, "malformed pattern"),
        ("x = as(-1, Op)", 1, "-1, which is no op"),
        ("x = 1.5", 5, "--engine souffle"),
        ("x = [1]", 5, "--engine souffle"),
    ],
)
def test_errors_point_into_the_goal(model, goal, column, message):
    with pytest.raises(tfacts.InputError, match=f"^<goal>:1:{column}: error: .*{re.escape(message)}"):
        model.query(goal)


def test_helper_relations_answer_but_are_not_suggested(model):
    assert named(model.query("runs_at_load")) == [("@restore",)]
    with pytest.raises(tfacts.InputError) as caught:
        model.query("runs_at_lod(f)")
    assert "runs_at_load" not in str(caught.value)


def test_a_second_goal_reuses_the_analysis_unless_options_differ(model, monkeypatch):
    exported, export = [], facts.export
    monkeypatch.setattr(facts, "export", lambda name, *rest: exported.append(name) or export(name, *rest))
    model.query("writes")
    model.query("writes(op, r), read_only(r)")
    assert len(exported) == len(set(exported)) > 0
    goal = 'option("interprocedural", "true")'
    assert not model.query(goal).rows
    assert model.query(goal, passes=["tfrt-lower-tf-savedmodel{interprocedural=true}"]).rows


def test_a_goal_sees_the_users_relations_and_types(tmp_path):
    rules = '.type Writer = Op\n.decl writes(op: Writer)\nwrites(op) :- op_kind(op, "tf.AssignAddVariableOp").'
    model = with_rules(tmp_path, rules)
    assert named(model.query("writes")) == named(model.query("writes(w)")) == [("tf.AssignAddVariableOp",)]


@pytest.mark.skipif(not shutil.which("souffle"), reason="needs the souffle program")
def test_a_goal_joins_what_souffle_derives(tmp_path):
    rules = """.type Share <: float
    .type Function = Op
    .decl share(f: Function, part: Share)
    share(f, 0.5) :- function(f, "score", _).
    share(f, 2.0) :- function(f, "restore", _)."""
    model = with_rules(tmp_path, rules, "souffle")
    assert named(model.query("share")) == named(model.query("share(f, x)")) == [("@restore", 2.0), ("@score", 0.5)]
    assert model.query("share(_, x)").to_pandas()["x"].dtype == "float64"


@pytest.mark.parametrize(("state", "count"), [("requests", 2), ("nothing", 0)])
def test_a_frame_has_names_ids_and_locations(model, state, count):
    table = model.query(f'writes(op, "{state}"), op_kind(op, op_id), op_position(op, line, _)')
    frame = table.to_pandas()
    assert list(frame.dtypes.astype(str).items()) == [
        ("op", "string"),
        ("op.id", "int64"),
        ("op.location", "string"),
        ("op_id", "string"),
        ("line", "int64"),
    ]
    assert len(frame) == count
    assert frame.to_numpy().tolist() == [[op.name, op.id, op.location, *rest] for op, *rest in table.rows]


def test_the_goals_of_the_docs_run(model):
    goals = re.findall(
        r"^\| `(?!print|repr)(\w+\(.*?)` \|", Path("docs/queries.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    assert goals
    assert all(model.query(goal).rows for goal in goals)


def test_the_example_answers_its_questions(capsys, monkeypatch):
    def answers(*arguments):
        monkeypatch.setattr(sys, "argv", ["questions.py", *arguments])
        runpy.run_path("examples/questions.py")
        return [line.strip() for line in capsys.readouterr().out.splitlines() if line.startswith(" ")]

    change, share, unset = answers()
    assert re.fullmatch(r"serving_default writes requests: tf.AssignAddVariableOp at .*ranker.mlir:38:5", change)
    assert (share, unset) == ("serving_default: 9 of 13 ops", "no")
    assert answers("examples/sentiment") == ["serving_default: 0 of 3 ops", "vocabulary"]
