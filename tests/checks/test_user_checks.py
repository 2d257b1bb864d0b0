import json

import pytest
from support import ALIASES, constant

import tfacts
from tfacts import render_reports
from tfacts.checks.findings import REPORT_FORMATS

MODEL = f"""
func.func @main() -> !f {{
  %0 = "tf.PartitionedCall"() {{f = @inner, config = "", config_proto = "", executor_type = ""}} : () -> !f
  return %0 : !f
}}
func.func private @inner() -> !f {{
  {constant("%0")}
  return %0 : !f
}}
func.func private @unused() -> !f {{
  {constant("%0")}
  return %0 : !f
}}
"""
CHECK = 'check("no-const", "note", "a constant is used", "").\n'
MESSAGE = "{subjects} [a|b] <c|d> {"
REPORT = f'report("no-const", op, "{MESSAGE}") :- op(op, "tf.Const").\n'


@pytest.fixture
def checked(tmp_path):
    def run(rules):
        (tmp_path / "mine.dl").write_text(rules)
        return tfacts.parse(ALIASES + MODEL, rules=[tmp_path / "mine.dl"]).check("serving")

    return run


def test_a_finding_has_its_message_as_written_and_a_path_if_it_runs(checked):
    called, unused = checked(CHECK + REPORT).findings
    assert (called.rule, called.severity, called.message) == ("no-const", "note", MESSAGE)
    assert (called.entry_points, called.subjects) == (("main",), ("Const in @inner",))
    assert [step.text for step in called.path] == ["a request for 'main'", "PartitionedCall calls @inner", "Const"]
    assert called.site == called.path[-1].site != unused.site
    assert (unused.entry_points, unused.path) == ((), ())


def test_every_format_shows_it_without_empty_fields(checked):
    report = checked(CHECK + REPORT)
    for form in REPORT_FORMATS:
        document = render_reports(form, [report])
        assert "no-const" in document
        assert "Predicts" not in document
    assert "a constant is used" in render_reports("html", [report])
    described = json.loads(render_reports("sarif", [report]))["runs"][0]["tool"]["driver"]["rules"]
    assert {rule["id"]: rule["help"]["text"] for rule in described}["no-const"] == "a constant is used"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (CHECK.replace("note", "fatal"), "mine.dl:1:7: error: .* severity 'fatal'; choose from error, warning, note"),
        (CHECK.replace("no-const", "No Const"), "cannot be a rule's id"),
        (CHECK.replace("no-const", "file-access"), "is a built-in rule"),
        (CHECK.replace("no-const", "blind-spot"), "is a built-in rule"),
        (CHECK + CHECK.replace("note", "error"), "declared twice"),
        (CHECK.replace("a constant is used", ""), "empty summary"),
        (CHECK + 'report("no-cons", op, "") :- op(op, "absent").', "mine.dl:2:8: .*did you mean 'no-const'"),
        ('report(kind, op, "") :- op(op, kind).', "no 'check' fact declares"),
    ],
)
def test_a_mistake_is_an_error(checked, rules, message):
    with pytest.raises(tfacts.InputError, match=message):
        checked(rules)
