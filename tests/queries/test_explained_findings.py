"""`why MODEL RULE`. tests/checks/conftest.py also has every cause explained that the tests of the checks meet."""

import json
import re

import pytest
from explained import assert_explains, assert_is_for_people
from graphs import FLOAT, X, handle, meta_graph, node, save, signature
from served import FIND, SERVE, table
from support import ALIASES

import tfacts

RANKER = "examples/ranker.mlir"


@pytest.fixture
def load(tmp_path):
    return lambda graph, rest=SERVE: tfacts.load(save(tmp_path, meta_graph(X + graph, rest)))


def test_the_cause_comes_first_and_the_fix_last():
    lines = str(tfacts.load(RANKER).explain("signature-writes-state")).splitlines()
    assert lines[:3] == [
        "'serving_default' writes 'requests' at AssignAddVariableOp.",
        "  at ranker.mlir:38:5",
        "So 'serving_default' changes 'requests' while serving.",
    ]
    assert [line.split()[0] for line in lines[3:5]] == ["predicts", "fix"]


def test_the_names_that_an_export_makes_up_are_left_out():
    outer, inner = "@__inference_signature_wrapper_12", "@__inference_predict_7"
    text = f"""func.func @main(%x: !f) -> !f {{
      %y = func.call {outer}() : () -> !f
      return %y : !f
    }}
    func.func private {outer}() -> !f {{
      %y = func.call {inner}() : () -> !f
      return %y : !f
    }}
    func.func private {inner}() -> !f {{
      %shape = "tf.Const"() {{value = dense<[]> : tensor<0xi32>}} : () -> tensor<0xi32>
      %y = "tf.RandomUniform"(%shape) : (tensor<0xi32>) -> !f
      return %y : !f
    }}"""
    model = tfacts.parse(ALIASES + text)
    assert "    - by calling @predict\n" in str(model.explain("random-output"))
    assert model.explain("calls(_, @predict)") == model.explain(f"calls(_, {inner})")


def test_only_the_first_findings_are_explained(load):
    model = load(
        node("y", "Identity", "x", T=FLOAT)
        + "".join(node(f"n{n}", "Neg", "x", T=FLOAT, **{f"odd{n}": "i: 1"}) for n in range(5)),
        signature("serve", {"x": "x:0"}, {f"y{n}": f"n{n}:0" for n in range(5)}),
    )
    short, full = (model.explain("ignored-attribute", full=full) for full in (False, True))
    assert (short.matches, len(short.answers), len(full.answers)) == (5, 3, 5)
    assert str(short).endswith("has 5 findings.\n... 2 more findings; --full shows them\n")
    assert "[op_definitions.dl:" in str(full)
    assert len(json.loads(full.to_json())["answers"]) == 5


def test_among_many_signatures_the_one_that_writes_is_named(load):
    graph = handle("v") + node("set", "AssignVariableOp", "v", "x", dtype=FLOAT) + node("y", "Identity", "x", T=FLOAT)
    others = "".join(signature(f"other{n}", {"x": "x:0"}, {"y": "y:0"}) for n in range(20))
    model = load(
        graph + node("z", "Identity", "x", "^set", T=FLOAT), others + signature("zero", {"x": "x:0"}, {"y": "z:0"})
    )
    assert model.explain('read_only("v")').cause == "'zero' writes 'v' at AssignVariableOp 'set'"
    for question in ("signature-writes-state", 'changes_state("zero", _, _)'):
        told = str(model.explain(question))
        assert ("'zero'" in told, "'other" in told) == (True, False)


def test_the_rule_chooses_the_target():
    text = """func.func @main(%n: !i) {
      %s = "tf.StackV2"(%n) {elem_type = f32, stack_name = "s"} : (!i) -> tensor<!tf_type.resource>
      %x = "tf.StackPopV2"(%s) : (tensor<!tf_type.resource>) -> !f
      return
    }"""
    stack, ranker = tfacts.parse(ALIASES + text), tfacts.load(RANKER)
    assert_explains(stack.explain("shapeless-stack"), "shapeless-stack", stack.check(["xla"]))
    assert_explains(ranker.explain("unbatchable-signature"), "unbatchable-signature", ranker.check(["batching"]))


def test_a_users_check_is_explained_by_its_own_rules():
    model = tfacts.load(RANKER, rules=["examples/stateless.dl"])
    answer = model.explain("answer-from-state")
    assert answer.cause == "'serving_default' returns a value computed from 'requests'"
    assert "'serving_default' writes 'requests' at AssignAddVariableOp" in str(answer)
    assert_explains(answer, "answer-from-state", model.check())


def test_why_a_users_check_finds_nothing():
    model = tfacts.parse(ALIASES + "func.func @f(%x: !f) -> !f {\nreturn %x : !f\n}", rules=["examples/stateless.dl"])
    answer = model.explain("answer-from-state")
    assert not answer.holds
    assert re.search("has no finding.*varies.*does not hold", str(answer), re.DOTALL)


def test_every_rule_without_a_finding_says_so():
    model = tfacts.load("examples/sentiment")
    fired = {finding.rule for finding in model.check(["batching", "xla"]).findings}
    for name, check in tfacts.load_rules([]).checks().items():
        if "batching" in check.targets and name not in fired:
            answer = model.explain(name)
            assert (answer.holds, answer.cause.startswith(f"The rule {name} has no finding")) == (False, True)
            assert_is_for_people(answer)
    assert "no op calls Python" in str(model.explain("python-callback"))
    assert "refuse its operands" in str(model.explain("shape-conflict"))
    assert "no pass of the target refuses" in str(model.explain("cluster-cycle"))


@pytest.mark.parametrize(
    ("question", "options", "message"),
    [
        ("random-ouput", {}, "did you mean 'random-output'"),
        ("nonsense", {}, "'tfacts rules' lists them"),
        (
            "random_output",
            {},
            "is a relation; expected a fact such as 'random_output(_, _, _)', or the id of a rule; did you mean 'random-output'",
        ),
        ("has_folder", {}, "'has_folder()'"),
        ("signature-removed", {}, "tfacts diff OLD NEW"),
        ("blind-spot", {}, "is no rule"),
        ("random-output", {"targets": ["xl"]}, "did you mean 'xla'"),
        ("random-output", {"passes": ["tfrt-lower-tf-savedmodel"]}, "--target"),
        ("has_folder()", {"targets": ["xla"]}, "--pipeline"),
    ],
)
def test_a_question_that_is_not_understood(question, options, message):
    with pytest.raises(tfacts.InputError, match=re.escape(message)):
        tfacts.load(RANKER).explain(question, **options)


def test_a_check_and_a_relation_may_share_a_name(tmp_path):
    rules = '#include "tfacts.dl"\n.decl large()\ncheck("large", "note", "It is large", "").\nreport("large", op, "") :- function(op, "score", _).'
    (tmp_path / "my.dl").write_text(rules)
    model = tfacts.load(RANKER, rules=[tmp_path / "my.dl"])
    assert (model.explain("large").holds, model.explain("large()").holds) == (True, False)


def test_a_terminal_is_told_of_why():
    reports = [tfacts.load(RANKER).check()]
    assert "tfacts why MODEL signature-writes-state" in tfacts.render_reports("text", reports, colour=True)
    assert "tfacts why" not in tfacts.render_reports("text", reports)


@pytest.fixture
def numbered_table(load):
    return load(
        table("words", shared="11")
        + FIND
        + node("y", "LookupTableFindV2", "words", "word", "unknown", Tin="type: DT_STRING", Tout="type: DT_INT64")
    )


def test_an_explanation_takes_and_gives_a_label(numbered_table):
    answer = numbered_table.explain('read_only("words")')
    assert answer == numbered_table.explain('read_only("11")')
    assert (answer.cause, answer.steps[0].cells) == (
        "no request writes 'words' or lets it escape",
        (("resource", "11"),),
    )
    with pytest.raises(tfacts.InputError, match="did you mean 'words'"):
        numbered_table.explain('read_only("word")')


@pytest.mark.parametrize(
    "goal",
    ['resource(r, _), read_only("words")', 'read_only(r), r = "words"', 'read_only(r), 1 = count : reads(_, "words")'],
)
def test_a_goal_takes_a_label_and_a_program_gets_the_name(numbered_table, goal):
    answer = numbered_table.query(goal)
    assert (answer.rows, str(answer).split("\n")[2]) == ([("11",)], "11 (words)")
    assert json.loads(tfacts.render_table("json", answer)) == [{"r": "11"}]


def test_a_label_is_only_a_resources(numbered_table):
    assert not numbered_table.query('string_attribute(_, "shared_name", "words")').rows
    assert "(" not in str(numbered_table.query('string_attribute(_, "shared_name", name)'))
