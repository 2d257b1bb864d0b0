import pickle
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from graphs import meta_graph, save, signature
from served import READ_V, X

import tfacts
from tfacts.checks.findings import Finding, Report, Site, Step, Suppressed
from tfacts.queries.summary.parts import Variables
from tfacts.support.diagnostics import Diagnostic

SITE = Site("a/saved_model.pb", node="read")
FINDING = Finding("a-rule", "error", "serve reads 'w'", "It fails", "Export again", SITE, (Step("f reads w", SITE),))
REPORT = Report("a", (FINDING, replace(FINDING, severity="note")), tf_version="2.15")
TABLE = tfacts.Table(("op", "n"), [(tfacts.Entity(0, "tf.Add", "a.mlir:1:1"), 7)], (tfacts.Entity, int))
RESULT = tfacts.CheckResult(
    [REPORT, Report("b", error="b: error: cut")], [Diagnostic("x.toml", "warning", "unused")], 2
)


def shown(value):
    """The text of the fragment, which must be well formed and hold nothing that acts outside it."""
    root = ElementTree.fromstring(value._repr_html_())
    assert {each.tag for each in root.iter()} <= {
        "div",
        "span",
        "b",
        "pre",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert {name for each in root.iter() for name in each.attrib} <= {"style", "class"}
    return "".join(root.itertext())


def test_print_gives_the_text_of_the_command_line():
    assert str(REPORT) == tfacts.render_reports("text", [REPORT])
    assert str(TABLE) == tfacts.render_table("table", TABLE)
    assert str(RESULT) == "x.toml: warning: unused\n" + tfacts.render_reports("text", RESULT.reports)
    assert str(FINDING).splitlines()[:2] == ["error[a-rule]: serve reads 'w'", "  at        a/saved_model.pb:read"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (REPORT, "<Report a: 1 error, 1 note>"),
        (FINDING, "<Finding error[a-rule]: serve reads 'w'>"),
        (TABLE, "<Table (op, n): 1 row>"),
        (tfacts.Table((), [()], ()), "<Table true>"),
        (RESULT, "<CheckResult 2 models: 1 error, 1 note, 1 could not be read; exit status 2>"),
    ],
)
def test_repr_is_one_line_and_the_value_still_pickles(value, expected):
    assert repr(value) == expected
    assert pickle.loads(pickle.dumps(value)) == value


def test_a_notebook_shows_what_the_text_says():
    for words in ("unused", "judged by TensorFlow 2.15", "f reads w", "Export again", "b: error: cut", "2 models"):
        assert words in shown(RESULT)
    assert shown(TABLE) == "opntf.Add at a.mlir:1:171 row"
    assert shown(tfacts.Table((), [], ())) == "false\n"


def test_names_stay_text():
    name = '</td><script>"&\x1b\udcff'
    site = Site(name, node=name)
    finding = Finding(name, "warning", name, name, name, site, (Step(name, site),))
    report = Report(
        name, (finding,), (Step(name, site),), suppressed=(Suppressed(finding, name, "settings"),), error=name
    )
    table = tfacts.Table((name, "op"), [(name, tfacts.Entity(0, name, name))], (str, tfacts.Entity))
    for value in (finding, report, table, tfacts.CheckResult([report], [Diagnostic(name, "note", name)], 2)):
        assert '</td><script>"&\\x1b\\xff' in shown(value)
        assert repr(value).isprintable()


def test_a_large_result_is_cut_and_says_so():
    table = tfacts.Table(("text",), [("x" * 10_000,)] * 1_000_000, (str,))
    finding = replace(FINDING, message="x" * 10_000, path=FINDING.path * 1_000)
    report = Report("a", (finding,) * 100_000)
    variables = Variables([tfacts.Variable("v" * 10_000, "float32", (2,), 8, "reads")] * 10_000)
    assert "9,950 more variables" in shown(variables)
    assert "The first 50 of 1,000,000 rows" in shown(table)
    assert "980 more steps" in shown(finding)
    assert "100,000 errors" in shown(report)
    assert "print() shows all" in shown(report)
    for value in (table, finding, report, variables):
        assert len(value._repr_html_()) < 300_000
        assert len(repr(value)) < 300


def test_a_model_and_its_parts_show_what_tfacts_show_does(tmp_path):
    signatures = "".join(signature(f"<s{number}>", {"x": "x:0"}, {"y": "y:0"}) for number in range(7))
    model = tfacts.load(save(tmp_path, meta_graph(X + READ_V, signatures)))
    assert repr(model) == f"<Model {tmp_path}: SavedModel>"
    assert str(model) == tfacts.render_summary("text", model.describe())
    assert repr(model.signatures).startswith("<Signatures (7) <s0>, <s1>")
    assert repr(model.signatures["<s0>"]) == "<Signature <s0>: (x) -> y>"
    assert (repr(model.variables), repr(model.assets)) == ("<Variables (1) v>", "<Assets (0)>")
    whole = tfacts.render_summary("text", model.describe(), full=True)
    for part in (model.signatures, model.signatures["<s6>"], model.variables):
        assert str(part) in whole
        assert pickle.loads(pickle.dumps(part)) == part
    assert (str(model.tables), shown(model.tables).strip()) == ("Tables (0)\n", "Tables (0)")
    for words in ("Signature <s0>", "Other signatures (2)", "Variables (1)", "ReadVariableOp"):
        assert words in shown(model)


def test_a_model_that_was_used_up_says_so():
    model = tfacts.load("examples/ranker.mlir")
    model.rewrite("symbol-dce", copy=False)
    assert (repr(model), model._repr_html_()) == ("<Model examples/ranker.mlir: used up>", None)
