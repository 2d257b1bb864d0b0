import json

import pytest
from graphs import FLOAT, X, call, fetching, function, meta_graph, node, save
from served import init

import tfacts


def test_a_load_step_is_not_quoted_like_a_signature(check):
    graph = node("p", "Placeholder", dtype=FLOAT) + node("y", "Neg", "p", T=FLOAT)
    messages = {each.message.partition(" needs")[0] for each in check(graph, init("y")).findings}
    assert messages == {"'serve'", "the init op"}


@pytest.mark.parametrize(
    ("goal", "steps", "subject"),
    [('op(op, "tfg.func")', [], "tfg.func"), ("return_op(op, _)", ["the end of @f"], "tfg.return in @f")],
)
def test_a_path_names_a_function_and_its_subject_stays_as_baselines_have_it(tmp_path, goal, steps, subject):
    graph = X + function("f", {"a": FLOAT}, {"b": "a"}, "") + call("y", "f", {"x": FLOAT})
    model = save(tmp_path / "m", meta_graph(graph, fetching("y:0")))
    rules, baseline = tmp_path / "own.dl", tmp_path / "known.json"
    rules.write_text(f'#include "tfacts.dl"\ncheck("own", "error", "found", "").\nreport("own", op, "") :- {goal}.')
    known = {"m": {"own": [f"reported:{subject}"]}}
    baseline.write_text(json.dumps({"format": "tfacts-baseline", "format_version": 1, "models": known}))
    (report,) = tfacts.CheckRun([model], tfacts.load_settings(rules=[rules], baseline=baseline)).check().reports
    ((finding, _, _),) = report.suppressed
    assert finding.subjects == (subject,)
    assert [each.text for each in finding.path[-1:]] == steps
