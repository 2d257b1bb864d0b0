import json
import re

import pytest
from explained import assert_is_for_people
from support import ALIASES, assign, constant, model, read, variable

import tfacts
from tfacts.datalog.ruleset import Ruleset

RANKER = "examples/ranker.mlir"
COUNTER = f"""
func.func @serve(%x: !f) -> !f {{
  {variable("%h", "count")}
  func.call @outer(%h, %x) : (!h, !f) -> ()
  {read("%r", "%h")}
  return %r : !f
}}
func.func private @outer(%h: !h, %x: !f) {{
  func.call @inner(%h, %x) : (!h, !f) -> ()
  return
}}
func.func private @inner(%h: !h, %x: !f) {{
  {assign("%h", "%x")}
  return
}}
"""
TAG = '{_xla_compile_device_type = "TPU", _replication_info = "c"}'
CLUSTER = f"""
func.func @main(%a: !f) -> !f {{
  %r = tf_executor.graph {{
    %i, %c0 = tf_executor.island wraps "tf.TPUReplicatedInput"(%a) : (!f) -> !f loc("in")
    %x, %c1 = tf_executor.island wraps "tf.Neg"(%i) {TAG} : (!f) -> !f loc("neg")
    %y, %c2 = tf_executor.island wraps "tf.Identity"(%x) : (!f) -> !f loc("out")
    %z, %c3 = tf_executor.island wraps "tf.Exp"(%y) : (!f) -> !f loc("host")
    tf_executor.fetch %z : !f
  }}
  return %r : !f
}}
"""


def assert_in_order(explanation, *parts):
    assert re.search(".*".join(map(re.escape, parts)), str(explanation), re.DOTALL), str(explanation)


def chain(length):
    ops = (f'%v{n + 1} = "tf.Neg"(%v{n}) : (!f) -> !f loc("n{n + 1}")\n' for n in range(length))
    return model(f"func.func @f(%v0: !f) -> !f {{\n{''.join(ops)}return %v{length} : !f\n}}")


def with_rules(tmp_path, rules, **options):
    (tmp_path / "my.dl").write_text(f'#include "tfacts.dl"\n{rules}')
    return tfacts.parse(ALIASES + COUNTER, rules=[tmp_path / "my.dl"], **options)


def test_a_write_is_traced_from_the_entry_point_through_each_call():
    answer = model(COUNTER).explain('read_only("count")')
    assert not answer.holds
    assert str(answer).splitlines()[:4] == [
        "'serve' writes 'count' at AssignVariableOp.",
        f"  at {answer.answers[0].place}",
        "  - by calling @outer -> @inner",
        "So 'count' is not read-only.",
    ]
    assert answer.answers[0].place.endswith(":18:3")
    assert_is_for_people(answer)


def test_full_shows_the_rules_under_the_same_cause():
    short, full = (model(COUNTER).explain('read_only("count")', full=full) for full in (False, True))
    assert_in_order(full, short.cause, '!not_read_only("count", _, _)', "[read_only.dl:", "No request runs a write")
    assert_in_order(full, "may_alias(")


def test_a_long_chain_of_calls_is_one_line():
    calls = (
        f"func.func private @f{n}(%h: !h, %x: !f) {{\nfunc.call @f{n + 1}(%h, %x) : (!h, !f) -> ()\nreturn\n}}\n"
        for n in range(50)
    )
    text = COUNTER.replace("call @inner", "call @f0") + "".join(calls).replace("@f50", "@inner")
    route = "@outer -> @f0 -> @f1 -> (46 more) -> @f48 -> @f49 -> @inner"
    assert f"  - by calling {route}\n" in str(model(text).explain('read_only("count")'))


def test_an_op_that_is_not_understood_is_not_said_to_write():
    text = COUNTER.replace(assign("%h", "%x"), '"my.Op"(%h) : (!h) -> ()')
    cause = model(text).explain('read_only("count")').cause
    assert cause == "a request gives 'count' to my.Op, and it is not known what that does with it"


def test_why_an_op_is_hoisted_or_stays():
    ranker = tfacts.load(RANKER)
    assert ranker.explain('hoistable("25")').holds
    assert_in_order(ranker.explain('hoistable("25:12")'), "'weights' is read-only")
    assert_in_order(ranker.explain("hoistable(31:14)"), "it uses an argument", "mlir:28:16", "AddV2 depends on MatMul")
    assert_in_order(ranker.explain('hoistable("35")'), "it reads requests", "writes 'requests' at AssignAddVariableOp")
    assert_in_order(ranker.explain('hoistable("10")'), "@restore", "runs at load time")


def test_the_options_of_a_pass_count():
    text = f"""func.func @f() -> !f {{
      {variable("%h", "w")}
      %i = "tf.Identity"(%h) : (!h) -> !h
      {read("%r", "%i")} loc("read")
      return %r : !f
    }}"""
    assert_in_order(model(text).explain('hoistable("read")'), "see the option interprocedural", "does not hold")
    assert model(text).explain('hoistable("read")', passes=["tfrt-lower-tf-savedmodel{interprocedural}"]).holds


@pytest.mark.parametrize(
    ("op", "holds", "cause"),
    [
        ("neg", True, "an attribute of Neg 'neg' names the cluster 'c'"),
        ("in", True, "is on the input side of the island of Neg 'neg'"),
        ("out", False, "feeds the island of Exp 'host'"),
        ("host", False, "'host'"),
    ],
)
def test_why_an_op_is_in_a_cluster(op, holds, cause):
    answer = model(CLUSTER).explain(f'cluster_member("{op}", _, _)')
    assert answer.holds == holds
    assert cause.lower() in str(answer).lower()


def test_a_phrase_denies_no_more_than_was_asked():
    assert "in no TPU cluster" not in str(model(CLUSTER).explain('cluster_member("neg", _, "glue")'))


def test_a_long_chain_is_folded():
    long = chain(3000)
    answer = long.explain('hoistable("n3000")')
    assert_in_order(answer, "'n1' stays: it uses an argument", "'n3000' depends on Neg 'n2999'", "2,994 more steps")
    assert len(str(answer).splitlines()) < 20
    full = long.explain('hoistable("n3000")', full=True)
    assert "'n1501' depends on Neg 'n1500'" in str(full)
    assert max(map(len, str(full).splitlines())) < 200
    assert len(json.loads(full.to_json())["steps"]) == len(full.steps)


def test_only_the_first_matches_are_explained():
    answer = chain(10).explain("depends_on(_, _)")
    assert_in_order(answer, "holds for 10 rows", "7 more rows")
    assert "more" not in str(chain(10).explain("depends_on(_, _)", full=True))


@pytest.mark.parametrize("text", [COUNTER, CLUSTER])
def test_every_relation_is_explained_as_the_engine_has_it(text):
    subject = model(text)
    for name, declaration in Ruleset().declarations.items():
        if declaration.doc:
            answer = subject.explain(f"{name}({', '.join('_' * len(declaration.columns))})")
            assert answer.matches == len(subject.query(name).rows)
            assert answer.steps[0].kind == ("holds" if answer.holds else "fails")
            assert_is_for_people(answer)


@pytest.mark.parametrize(
    ("fact", "message"),
    [
        ("read_only", "is a relation; expected a fact such as 'read_only(_)'"),
        ("read_only(", "expected a fact"),
        ('readonly("count")', "did you mean 'read_only'"),
        ('read_only("cont")', "did you mean 'count'"),
        ("read_only(count)", "in double quotes"),
        ("read_only()", "takes 1 argument"),
        ("hoistable(999)", "there is no op 999"),
        ("hoistable(-1)", "there is no op -1"),
        ('hoistable("999")', "no op starts at 999"),
        ('calls("@outr", _)', "did you mean '@outer'"),
        ('stateless_signature("serv")', "no signature or other entry point 'serv'; did you mean 'serve'"),
        ('stateless_signature("predict")', "it has serve"),
        ('operand(_, "x", _)', "'index' is a number"),
    ],
)
def test_a_question_that_is_not_understood(fact, message):
    with pytest.raises(tfacts.InputError, match=re.escape(message)):
        model(COUNTER).explain(fact)


def test_an_ambiguous_name_lists_the_candidates():
    twins = model("".join(f'func.func @{f}() {{\n{constant("%c")} loc("c")\nreturn\n}}\n' for f in "fg"))
    with pytest.raises(tfacts.InputError, match="any of 2 ops") as raised:
        twins.explain('hoistable("c")')
    number = re.findall(r"note: (\d+) is", str(raised.value))[1]
    assert twins.explain(f"hoistable({number})") == twins.explain('hoistable("c@g")')


def test_a_users_rule_shows_the_closest_rule_and_its_failed_literal(tmp_path):
    subject = with_rules(
        tmp_path,
        """/// The function is large.
        .decl large(function: Op)
        large(f) :- initializer(f), exported_name(f, _, _).
        large(f) :- function(f, _, _), size = count : in_function(_, f), size > 3.""",
    )
    assert subject.explain("large(@serve)").holds
    assert_in_order(subject.explain("large(@inner)"), "size (2) > 3", "So large(@inner) does not hold.")
    assert_in_order(subject.explain("large(@inner)", full=True), "my.dl:5]", "The function is large.", "size (2) > 3")


def test_a_users_relation_does_not_borrow_the_words_of_the_one_it_hides(tmp_path):
    subject = with_rules(tmp_path, ".decl kept(op: Op)\nkept(f) :- function(f, _, _).")
    assert "every request" not in str(subject.explain("kept(@inner)"))
    assert "every request" in str(subject.explain('hoistable("10")'))


def test_rules_that_only_need_each_other_end(tmp_path):
    subject = with_rules(tmp_path, ".decl a(n: number)\n.decl b(n: number)\na(n) :- b(n).\nb(n) :- a(n).")
    assert_in_order(subject.explain("a(1)"), "b(1) does not hold", "a(1) does not hold")


@pytest.mark.parametrize(
    ("comment", "meaning"),
    [("/// The function has this `size`. More is said here.", ": The function has this `size`"), ("// A note.", "")],
)
def test_a_row_without_a_phrase_comes_with_its_public_comment(tmp_path, comment, meaning):
    rules = f"{comment}\n.decl small(function: Op, size: number)\nsmall(f, 2) :- function(f, _, _)."
    assert with_rules(tmp_path, rules).explain("small(@inner, _)").steps[0].text == f"small(@inner, 2) holds{meaning}"


@pytest.mark.parametrize(("other", "is_cut"), [("b/first", True), ("b/last", False)])
def test_a_long_name_is_spelt_out_once_unless_its_end_is_ambiguous(other, is_cut):
    name = "scope/" * 10 + "last"
    text = f"""func.func @f(%x: !f) -> !f {{
      %a = "tf.Neg"(%x) : (!f) -> !f loc("{name}")
      %b = "tf.Neg"(%a) : (!f) -> !f loc("{other}")
      return %b : !f
    }}"""
    told = str(model(text).explain(f'hoistable("{other}")'))
    assert (told.count(f"'{name}'") == 1, "'.../last'" in told) == (is_cut, is_cut)


def test_a_notebook_gets_text_and_no_markup():
    answer = model(f"func.func @f() {{\n{variable('%h', '<b>')}\nreturn\n}}").explain("read_only(_)")
    assert "&lt;b&gt;" in answer._repr_html_()
    assert "<b>" not in answer._repr_html_()
    assert repr(answer) == "<Explanation No request writes '<b>' or lets it escape.>"


def test_proofs_come_from_the_embedded_engine(tmp_path):
    assert with_rules(tmp_path, "", engine="souffle").explain("calls(@serve, @outer)").holds
    with pytest.raises(tfacts.InputError, match="always come from the embedded engine"):
        with_rules(tmp_path, ".decl a(n: float)\na(1.5).", engine="souffle").explain("a(_)")


def test_names_stay_text():
    name = r"a\22]; <b>&lt;{op}`\0A\1B\\"
    answer = model(f"func.func @f() {{\n{variable('%h', name)}\nreturn\n}}").explain("read_only(_)")
    for text in (str(answer), answer.to_json(), answer.to_dot(), answer.to_mermaid()):
        assert text.replace("\n", "").isprintable()
    assert json.loads(answer.to_json())["steps"][0]["cells"] == {"resource": 'a"]; <b>&lt;{op}`\n\x1b\\'}
    for line in answer.to_dot().splitlines()[3:-1]:
        assert re.fullmatch(r'  n\d+ (-> n\d+|\[label="([^"\\&]|\\["\\l]|&amp;)*"\]);', line)
    for line in answer.to_mermaid().splitlines()[3:]:
        assert re.fullmatch(r'  n\d+( --> n\d+|\["([\w .,-]|#\d+;|<br>)*"\])', line)
